package depot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class StockTest {
  @Test
  void ciderIsInStock() {
    assertEquals(24, Depot.STOCK.get("cider"));
  }

  @Test
  void beerIsNot() {
    assertEquals(null, Depot.STOCK.get("beer"));
  }
}
