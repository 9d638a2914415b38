package firstfail.agent;

import java.util.HashMap;
import java.util.Map;

/** The ranks that order.txt gives to classes and methods. The lowest runs first. */
final class Order {
  private static final Map<String, Integer> RANKS = read();

  private Order() {}

  static boolean isEmpty() {
    return RANKS.isEmpty();
  }

  /** A class that is not listed is new. It has the rank of the line {@code *}, or else goes first. */
  static int ofClass(String name) {
    return RANKS.getOrDefault(name, RANKS.getOrDefault("*", -1));
  }

  /** A method that is not listed may be inherited, and goes last. */
  static int ofMethod(String id) {
    return RANKS.getOrDefault(id, Integer.MAX_VALUE);
  }

  private static Map<String, Integer> read() {
    Map<String, Integer> ranks = new HashMap<>();
    int rank = 0;
    for (String id : SharedFolder.lines(SharedFolder.file("order.txt"))) {
      for (String each : Ids.withEnclosing(id)) {
        ranks.putIfAbsent(each, rank);
      }
      rank++;
    }
    return ranks;
  }
}
