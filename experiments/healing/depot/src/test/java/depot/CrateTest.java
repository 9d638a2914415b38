package depot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class CrateTest {
  @Test
  void aDozenFillsOne() {
    assertEquals(1, Depot.crates(12));
  }

  @Test
  void nothingNeedsNone() {
    assertEquals(0, Depot.crates(0));
  }
}
