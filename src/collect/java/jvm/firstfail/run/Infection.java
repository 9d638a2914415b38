package firstfail.run;

import java.util.Objects;

/** Counts a mutant's probe whenever its instruction would have given another result than the original's. */
public final class Infection {
  private Infection() {}

  public static void always(int mutant) {
    Probe.statement(mutant);
  }

  public static void boundary(int left, int right, int mutant) {
    note(left == right, mutant);
  }

  public static void values(int original, int mutated, int mutant) {
    note(original != mutated, mutant);
  }

  public static void values(long original, long mutated, int mutant) {
    note(original != mutated, mutant);
  }

  public static void values(float original, float mutated, int mutant) {
    note(Float.compare(original, mutated) != 0, mutant);
  }

  public static void values(double original, double mutated, int mutant) {
    note(Double.compare(original, mutated) != 0, mutant);
  }

  /** Another object is another state, but for plain values: an empty list may be one that can grow. */
  public static void values(Object original, Object mutated, int mutant) {
    boolean plain =
        mutated instanceof String || mutated instanceof Number || mutated instanceof Boolean || mutated instanceof Character;
    note(plain ? !mutated.equals(original) : original != mutated, mutant);
  }

  public static void arithmetic(int left, int right, char original, char mutated, int mutant) {
    note(!Objects.equals(ofInts(left, right, original), ofInts(left, right, mutated)), mutant);
  }

  public static void arithmetic(long left, long right, char original, char mutated, int mutant) {
    note(!Objects.equals(ofLongs(left, right, original), ofLongs(left, right, mutated)), mutant);
  }

  public static void arithmetic(float left, float right, char original, char mutated, int mutant) {
    values((float) ofReals(left, right, original), (float) ofReals(left, right, mutated), mutant);
  }

  public static void arithmetic(double left, double right, char original, char mutated, int mutant) {
    values(ofReals(left, right, original), ofReals(left, right, mutated), mutant);
  }

  private static Integer ofInts(int left, int right, char operator) {
    long wide = operator == 'u' ? Integer.toUnsignedLong(left) : left;
    Long result = ofLongs(wide, "<>u".indexOf(operator) < 0 ? right : right & 31, operator);
    return result == null ? null : Integer.valueOf(result.intValue());
  }

  /** Null where it would throw. */
  private static Long ofLongs(long left, long right, char operator) {
    if (right == 0 && (operator == '/' || operator == '%')) {
      return null;
    }
    return switch (operator) {
      case '+' -> left + right;
      case '-' -> left - right;
      case '*' -> left * right;
      case '/' -> left / right;
      case '%' -> left % right;
      case '<' -> left << right;
      case '>' -> left >> right;
      case 'u' -> left >>> right;
      case '&' -> left & right;
      case '|' -> left | right;
      default -> left ^ right;
    };
  }

  private static double ofReals(double left, double right, char operator) {
    return switch (operator) {
      case '+' -> left + right;
      case '-' -> left - right;
      case '*' -> left * right;
      case '/' -> left / right;
      default -> left % right;
    };
  }

  private static void note(boolean infected, int mutant) {
    if (infected) {
      Probe.statement(mutant);
    }
  }
}
