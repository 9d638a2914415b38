package firstfail.agent;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** firstfail's ids, {@code pkg.Class#method} or {@code pkg.Class}, for JUnit's tests and containers. */
final class Ids {
  /** Parameterized appends "[0]", and JUnitParams "(1, 2) [0]". A Kotlin name may hold " (words)". */
  private static final Pattern PARAMETERS = Pattern.compile("(?s)(\\[|(?<! )\\().*");

  private Ids() {}

  /** The id, its class, and the classes that this is nested in. */
  static List<String> withEnclosing(String id) {
    List<String> ids = new ArrayList<>();
    int hash = id.indexOf('#');
    if (hash >= 0) {
      ids.add(id);
    }
    for (int end = hash < 0 ? id.length() : hash; end > 0; end = id.lastIndexOf('$', end - 1)) {
      ids.add(id.substring(0, end));
    }
    return ids;
  }

  /** For a JUnit 4 Description. */
  static String ofDescription(Object description) {
    String owner = Reflect.call(description, "getClassName");
    String method = Reflect.call(description, "getMethodName");
    return method == null ? owner : ofReportedName(owner, method);
  }

  /** For a JUnit Platform TestDescriptor. An invocation or a dynamic test counts for the method that made it. */
  static String ofDescriptor(Object descriptor) {
    String method = null;
    String owner = null;
    for (Object each = descriptor; each != null; each = Reflect.optional(each, "getParent")) {
      Object source = Reflect.optional(each, "getSource");
      if (source != null && Reflect.has(source, "getMethodName")) {
        method = Reflect.call(source, "getClassName") + "#" + Reflect.call(source, "getMethodName");
      } else if (source != null && owner == null && Reflect.has(source, "getClassName")) {
        owner = Reflect.call(source, "getClassName");
      }
    }
    if (method != null) {
      return method;
    }
    String name = Reflect.call(descriptor, "getLegacyReportingName");
    if (owner == null) {
      return name;
    }
    return Reflect.<Boolean>call(descriptor, "isTest") && !name.equals(owner) ? ofReportedName(owner, name) : owner;
  }

  static String ofReportedName(String owner, String name) {
    String method = PARAMETERS.matcher(name).replaceFirst("").trim();
    // The test that JUnit 4 makes up for a class that it cannot run.
    return method.isEmpty() || method.equals("initializationError") ? owner : owner + "#" + method;
  }
}
