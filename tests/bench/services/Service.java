// For each line of input, serves that many requests from a cache that it fills and empties.

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Scanner;

public class Service {
	static final int SESSIONS = 20_000;
	static final Map<Integer, List<String>> cache = new HashMap<>();
	static ByteBuffer replies;

	static int handle(int number) {
		List<String> items = new ArrayList<>();
		for (int i = 0; i < 20; i++)
			items.add("item " + (number + i));
		items.sort(null);
		if (cache.size() == SESSIONS)
			cache.clear();
		cache.put(number, items);

		byte[] reply = String.join(",", items).getBytes();
		// The Java heap soon stops faulting; new buffers keep stacks coming.
		if (replies == null || replies.remaining() < reply.length)
			replies = ByteBuffer.allocateDirect(1 << 20);
		replies.put(reply);
		return reply.length;
	}

	public static void main(String[] arguments) {
		for (Scanner input = new Scanner(System.in); input.hasNextInt();) {
			long bytes = 0;
			for (int number = input.nextInt(); number > 0; number--)
				bytes += handle(number);
			System.out.println(bytes);
		}
	}
}
