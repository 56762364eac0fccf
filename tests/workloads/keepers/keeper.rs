// Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py.

extern "C" {
    fn mmap(at: usize, size: usize, protection: i32, flags: i32, file: i32, offset: i64) -> usize;
}

const PRIVATE_ANONYMOUS: i32 = 0x22;

#[inline(never)]
fn tell(name: &str, line: u32) {
    print!("keeper::{}:{} ", name, line);
}

// Prints the place of a call on its way back. The remark keeps like calls from being merged.
macro_rules! and_tell {
    ($name:expr, $call:expr) => {{
        unsafe { std::arch::asm!(concat!("/* ", line!(), " */")) };
        $call;
        tell($name, line!());
    }};
}

struct Cache(Vec<Vec<u8>>);

impl Cache {
    #[inline(always)]
    fn remember(&mut self) {
        self.0.push(vec![1; 1 << 20]); // planted
    }
}

#[inline(always)]
fn inner(path: u32) {
    and_tell!("inner", visit(path));
}

#[inline(always)]
fn outer(path: u32) {
    and_tell!("outer", inner(path));
}

#[inline(never)]
fn visit(path: u32) {
    if path < 3 {
        and_tell!("visit", unsafe { mmap(0, 4096, 1, PRIVATE_ANONYMOUS, -1, 0) });
    } else if path % 3 == 0 {
        and_tell!("visit", inner(path / 3));
    } else if path % 3 == 1 {
        and_tell!("visit", outer(path / 3));
    } else {
        and_tell!("visit", visit(path / 3));
    }
}

fn main() {
    let mut cache = Cache(Vec::new());
    let mut answer = String::new();
    println!("ready");
    std::io::stdin().read_line(&mut answer).unwrap();
    for _ in 0..48 {
        cache.remember();
    }
    for path in 243..363 {
        and_tell!("main", visit(path));
        println!();
    }
    println!("done");
    std::io::stdin().read_line(&mut answer).unwrap();
    println!("{:p}", cache.0.as_ptr()); // or the memory would be optimised away
}
