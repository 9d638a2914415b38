package depot;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class DeliveryTest {
  @Test
  void aDeliveryIsStocked() {
    Depot.STOCK.put("cider", 24);
    assertEquals(1, Depot.STOCK.size());
  }
}
