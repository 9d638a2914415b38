package firstfail.agent;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;

/** Orders the methods of a JUnit 4 class, unless the class or its runner has an order of its own. */
final class JUnit4Order {
  private JUnit4Order() {}

  static void sortMethods(Call run) throws ReflectiveOperationException {
    Object runner = run.self;
    Class<?> standard = run.load("org.junit.runners.BlockJUnit4ClassRunner");
    // A suite keeps its order, and each runner in it comes here in its turn.
    if (!standard.isInstance(runner) || demandsOrder(Reflect.call(runner, "getTestClass"))) {
      return;
    }
    for (Class<?> custom = runner.getClass(); custom != standard; custom = custom.getSuperclass()) {
      if (listsTests(custom)) {
        SharedFolder.note(
            custom.getName() + " lists the tests of its classes itself, so their methods keep its order.");
        return;
      }
    }
    Collection<?> tests = Reflect.call(Reflect.call(runner, "getDescription"), "getChildren");
    tests.forEach(test -> Plan.reportDefaultOrder(Ids.ofDescription(test)));
    if (Order.isEmpty()) {
      return;
    }
    Comparator<Object> byRank = Comparator.comparingInt(test -> Order.ofMethod(Ids.ofDescription(test)));
    Class<?> sorter = run.load("org.junit.runner.manipulation.Sorter");
    Reflect.call(runner, "sort", sorter.getConstructor(Comparator.class).newInstance(byRank));
  }

  private static boolean demandsOrder(Object testClass) {
    return Arrays.stream(Reflect.<Class<?>>call(testClass, "getJavaClass").getAnnotations())
        .map(annotation -> annotation.annotationType().getName())
        .anyMatch(name -> name.equals("org.junit.FixMethodOrder") || name.equals("org.junit.runner.OrderWith"));
  }

  private static boolean listsTests(Class<?> runner) {
    return Arrays.stream(runner.getDeclaredMethods())
        .anyMatch(method -> method.getName().equals("computeTestMethods") || method.getName().equals("getChildren"));
  }
}
