package depot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class ExportTest {
  @Test
  void cratesAbroadAreSmall() {
    Depot.crateSize = 6;
    assertEquals(2, Depot.crates(12));
  }
}
