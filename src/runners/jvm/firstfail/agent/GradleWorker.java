package firstfail.agent;

import java.io.File;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Orders the classes of a Gradle test JVM. They arrive one by one, so they are held until Gradle says that is all. */
final class GradleWorker {
  /** On the JUnit Platform, Gradle hands over every class it finds, and only the engines know which are tests. */
  static final String PLATFORM = "gradle-platform";

  /** The one framework that runs each class as it is handed over. */
  private static final String JUNIT4 = "gradle-junit4";

  private static final String TESTING = "org.gradle.api.internal.tasks.testing.";
  private static final List<Call> HELD = new ArrayList<>();
  private static final Map<String, Integer> ARRIVALS = new HashMap<>();

  private static String role;
  private static String taskFolder;

  /** Null if the task writes no JUnit reports. */
  private static String reportsFolder;

  private GradleWorker() {}

  static void addHooks(String roleAndTask) {
    role = roleAndTask.split(":")[0];
    taskFolder = roleAndTask.split(":")[1];
    List<String> reports = SharedFolder.lines(SharedFolder.file(taskFolder + "/reports.txt"));
    reportsFolder = reports.isEmpty() ? null : reports.get(0);
    // The task creates this file if it retries tests.
    File journal = SharedFolder.file(taskFolder + "/reruns");
    ProjectRetries.expect(journal.exists() ? journal : null);
    addHooks(TESTING + "SuiteTestDefinitionProcessor", "processTestDefinition");
    // Their names before Gradle 9.3.
    addHooks(TESTING + "SuiteTestClassProcessor", "processTestClass");
  }

  private static void addHooks(String processor, String process) {
    Hooks.add(processor, process, GradleWorker::hold);
    Hooks.add(processor, "stop", GradleWorker::release);
  }

  /** Gradle's own order is that in which it handed the classes over. */
  static void plan(Stream<String> classes) {
    List<String> names = classes.collect(Collectors.toList());
    names.forEach(Plan::add);
    names.sort(Comparator.comparingInt(name -> ARRIVALS.getOrDefault(name, Integer.MAX_VALUE)));
    names.forEach(Plan::reportDefaultOrder);
  }

  private static Object hold(Call process) throws Throwable {
    // What has no class name, such as a folder of Cucumber features, has no rank either.
    if (!Reflect.has(process.arguments[0], "getTestClassName")) {
      return ClassSelection.isFirstShard() ? process.proceed() : null;
    }
    // Reads the order now, where an error leaves this class to Gradle. In release() it would lose every held class.
    Order.ofClass(className(process));
    if (Selection.hasAnyOf(className(process)) && ClassSelection.accept(className(process), reportsFolder)) {
      ARRIVALS.putIfAbsent(className(process), ARRIVALS.size());
      HELD.add(process);
    }
    return null;
  }

  private static Object release(Call stop) throws Throwable {
    // Gradle takes a JVM that a test ends with status 0 for a success. The task sees this file left behind.
    File unfinished = SharedFolder.newFile(taskFolder + "/unfinished");
    HELD.sort(Comparator.comparingInt(process -> Order.ofClass(className(process))));
    if (!role.equals(PLATFORM)) {
      plan(HELD.stream().map(GradleWorker::className));
    }
    for (Call process : HELD) {
      if (role.equals(JUNIT4)) {
        Plan.runClass(className(process), process);
      } else {
        process.proceedUnlessStopped();
      }
      // As Gradle does after each class.
      Thread.interrupted();
    }
    HELD.clear();
    stop.proceed();
    Plan.close(true);
    unfinished.delete();
    return null;
  }

  private static String className(Call process) {
    return Reflect.call(process.arguments[0], "getTestClassName");
  }
}
