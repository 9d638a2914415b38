package firstfail.pit;

import java.lang.reflect.InvocationTargetException;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/**
 * A test of JUnit 4's default runner, run without the Platform, whose discovery takes longer than
 * most tests. All is by reflection, since a project may have no JUnit 4 to compile against.
 */
record PlainJUnit4(Class<?> type, String method) {
  static Optional<PlainJUnit4> of(Class<?> type, String uniqueId) {
    String start = "[engine:junit-vintage]/[runner:" + type.getName() + "]/[test:";
    String end = "(" + type.getName() + ")]";
    if (!uniqueId.startsWith(start) || !uniqueId.endsWith(end)) {
      return Optional.empty();
    }
    String method = uniqueId.substring(start.length(), uniqueId.length() - end.length());
    boolean isPlain = method.chars().allMatch(Character::isJavaIdentifierPart) && hasDefaultRunner(type);
    return isPlain ? Optional.of(new PlainJUnit4(type, method)) : Optional.empty();
  }

  private static boolean hasDefaultRunner(Class<?> type) {
    try {
      for (Class<?> own = type; own != null; own = own.getSuperclass()) {
        boolean namesRunner =
            Arrays.stream(own.getAnnotations())
                .anyMatch(mark -> mark.annotationType().getName().equals("org.junit.runner.RunWith"));
        if (namesRunner || own.getName().equals("junit.framework.TestCase")) {
          return false;
        }
      }
      return type.getEnclosingClass() == null
          && Arrays.stream(type.getMethods()).noneMatch(own -> own.getName().equals("suite"));
    } catch (LinkageError unreadable) {
      return false;
    }
  }

  /** The first failure of the test, or of its class's set-up or tear-down. */
  Optional<Throwable> run() {
    try {
      Class<?> request = junit("Request");
      Class<?> core = junit("JUnitCore");
      Object wanted = request.getMethod("method", Class.class, String.class).invoke(null, type, method);
      Object result = core.getMethod("run", request).invoke(core.getConstructor().newInstance(), wanted);
      List<?> failures = (List<?>) junit("Result").getMethod("getFailures").invoke(result);
      if (failures.isEmpty()) {
        return Optional.empty();
      }
      return Optional.of((Throwable) junit("notification.Failure").getMethod("getException").invoke(failures.get(0)));
    } catch (InvocationTargetException thrown) {
      return Optional.of(thrown.getCause());
    } catch (ReflectiveOperationException cause) {
      throw new IllegalStateException(cause);
    }
  }

  private Class<?> junit(String name) throws ClassNotFoundException {
    return Class.forName("org.junit.runner." + name, true, type.getClassLoader());
  }
}
