package lecture;

import static org.junit.jupiter.api.Assertions.assertEquals;

import org.junit.jupiter.api.Test;

class StrictTest {
  @Test
  void fourteenth() {
    assertEquals(377, Numbers.fibonacci(14));
  }
}
