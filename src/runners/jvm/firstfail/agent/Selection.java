package firstfail.agent;

import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Function;

/** The tests that only.txt names. Without that file, all are selected. */
final class Selection {
  static final boolean IS_PARTIAL = SharedFolder.file("only.txt").exists();

  private static final Set<String> IDS = new HashSet<>();

  /** Those ids with the classes around them. */
  private static final Set<String> IDS_AND_ENCLOSING = new HashSet<>();

  static {
    if (IS_PARTIAL) {
      IDS.addAll(SharedFolder.lines(SharedFolder.file("only.txt")));
      IDS.forEach(id -> IDS_AND_ENCLOSING.addAll(Ids.withEnclosing(id)));
    }
  }

  private Selection() {}

  static boolean hasAnyOf(String className) {
    return IDS_AND_ENCLOSING.contains(className) || hasAllOf(className);
  }

  /** For a JUnit 4 Description or a TestDescriptor. */
  static boolean hasAnyOf(Object node, Function<Object, String> id) {
    return has(id.apply(node))
        || Reflect.<Collection<?>>call(node, "getChildren").stream().anyMatch(child -> hasAnyOf(child, id));
  }

  /** The members of a selected suite are selected while it runs. */
  static boolean has(String id) {
    return hasAllOf(id) || Plan.runningClasses().stream().anyMatch(Selection::hasAllOf);
  }

  private static boolean hasAllOf(String id) {
    return !IS_PARTIAL || Ids.withEnclosing(id).stream().anyMatch(IDS::contains);
  }
}
