package depot;

import java.util.HashMap;
import java.util.Map;

final class Depot {
  static final Map<String, Integer> STOCK = new HashMap<>();
  static int crateSize = 12;

  private Depot() {}

  static int crates(int bottles) {
    return (bottles + crateSize - 1) / crateSize;
  }
}
