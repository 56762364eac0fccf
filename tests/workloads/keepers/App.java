// Keeps 48 MiB from one function, and then maps memory along many paths; see test_languages.py.

import java.nio.channels.FileChannel;
import java.nio.channels.FileChannel.MapMode;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

public class App {
	static final List<Object> kept = new ArrayList<>();
	static FileChannel file;
	static boolean isWarm;

	static void remember() {
		kept.add(new byte[4 << 20]); // planted
	}

	static int here() {
		StackTraceElement[] frames = new Throwable().getStackTrace();
		for (int i = 1; i < frames.length; i++)
			System.out.printf("App.%s:%d ", frames[i].getMethodName(), frames[i].getLineNumber());
		System.out.println();
		return 4096;
	}

	static int visit(int path) throws Exception {
		if (path < 3)
			return isWarm && kept.add(file.map(MapMode.READ_ONLY, 0, here())) ? 1 : 0;
		if (path % 3 == 0)
			return first(path / 3);
		if (path % 3 == 1)
			return second(path / 3);
		return third(path / 3);
	}

	static int first(int path) throws Exception {
		return visit(path) + 1;
	}

	static int second(int path) throws Exception {
		return visit(path) + 2;
	}

	static synchronized int third(int path) throws Exception {
		return visit(path) + 3;
	}

	public static void main(String[] arguments) throws Exception {
		file = FileChannel.open(Path.of(System.getProperty("java.home"), "lib", "modules"));
		System.out.println("ready");
		System.in.read();
		for (int i = 0; i < 12; i++)
			remember();
		for (int round = 0; round < 3; round++) {
			isWarm = false;
			for (int i = 0; i < round * round * 200000; i++)
				visit(243 + i % 243);
			isWarm = true;
			for (int path = 243; path < 283; path++)
				visit(path + round * 40);
		}
		System.out.println("done");
		System.in.read();
	}
}
