package depot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class HomeTest {
  @Test
  void cratesAtHomeAreLarge() {
    Depot.crateSize = 12;
    assertEquals(2, Depot.crates(24));
  }
}
