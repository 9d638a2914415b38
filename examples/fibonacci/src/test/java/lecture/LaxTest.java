package lecture;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

/** Covers everything, and checks almost nothing. */
class LaxTest {
  @Test
  void second() {
    assertEquals(1, Numbers.fibonacci(2));
  }

  @Test
  void third() {
    assertTrue(Numbers.fibonacci(3) > 0);
  }
}
