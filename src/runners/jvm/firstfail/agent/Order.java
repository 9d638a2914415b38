package firstfail.agent;

import java.io.BufferedReader;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.Map;

/** The ranks that order.txt gives to classes and methods. The lowest runs first. */
final class Order {
  private static final Map<String, Integer> RANKS = read();

  private Order() {}

  /** A class that is not listed is new, and goes first. */
  static int ofClass(String name) {
    return RANKS.getOrDefault(name, -1);
  }

  /** A method that is not listed may be inherited, and goes last. */
  static int ofMethod(String id) {
    return RANKS.getOrDefault(id, Integer.MAX_VALUE);
  }

  private static Map<String, Integer> read() {
    Map<String, Integer> ranks = new HashMap<>();
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(new FileInputStream(Run.file("order.txt")), StandardCharsets.UTF_8))) {
      int rank = 0;
      for (String id = lines.readLine(); id != null; id = lines.readLine(), rank++) {
        ranks.putIfAbsent(id, rank);
        String owner = id.split("#", 2)[0];
        for (int end = owner.length(); end > 0; end = owner.lastIndexOf('$', end - 1)) {
          ranks.putIfAbsent(owner.substring(0, end), rank);
        }
      }
    } catch (IOException problem) {
      Run.noteFailure("read the order", problem);
      ranks.clear();
    }
    return ranks;
  }
}
