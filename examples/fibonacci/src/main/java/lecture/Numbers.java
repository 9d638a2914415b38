package lecture;

/** Fibonacci's numbers, by their definition. */
public interface Numbers {
  static int fibonacci(int n) {
    if (n <= 2) {
      return 1;
    }
    return fibonacci(n - 1) + fibonacci(n - 2);
  }
}
