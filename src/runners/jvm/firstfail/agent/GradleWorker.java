package firstfail.agent;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** Orders the classes of a Gradle test JVM. They arrive one by one, so they are held until Gradle says that is all. */
final class GradleWorker {
  private static final String TESTING = "org.gradle.api.internal.tasks.testing.";
  private static final List<Call> HELD = new ArrayList<>();

  private GradleWorker() {}

  static void addHooks(boolean plans) {
    addHooks(TESTING + "SuiteTestDefinitionProcessor", "processTestDefinition", plans);
    // Their names before Gradle 9.3.
    addHooks(TESTING + "SuiteTestClassProcessor", "processTestClass", plans);
  }

  private static void addHooks(String processor, String process, boolean plans) {
    Hooks.add(processor, process, GradleWorker::hold);
    Hooks.add(processor, "stop", stop -> release(stop, plans));
  }

  private static Object hold(Call process) throws Throwable {
    // What has no class name, such as a folder of Cucumber features, has no rank either.
    if (!Reflect.has(process.arguments[0], "getTestClassName")) {
      return process.proceed();
    }
    // Here a failure still leaves the class to Gradle. In release, it would lose all that are held.
    Order.ofClass(className(process));
    HELD.add(process);
    return null;
  }

  private static Object release(Call stop, boolean plans) throws Throwable {
    HELD.sort(Comparator.comparingInt(process -> Order.ofClass(className(process))));
    if (plans) {
      HELD.forEach(process -> Run.plan(className(process)));
    }
    for (Call process : HELD) {
      process.proceedUnlessStopped();
      // As Gradle does after each class.
      Thread.interrupted();
    }
    HELD.clear();
    return stop.proceed();
  }

  private static String className(Call process) {
    return Reflect.call(process.arguments[0], "getTestClassName");
  }
}
