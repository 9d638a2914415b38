package firstfail.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;

/**
 * Makes a build run its tests in firstfail's order: {@code -javaagent:RUN/firstfail-agent.jar=ROLE,RUN}.
 *
 * <p>Neither Surefire nor Gradle can be handed an order or be asked to stop, so the agent wraps a few of their methods,
 * and of JUnit's. The manifest puts it on the boot class path, where every class loader can see it.
 */
public final class Agent {
  private Agent() {}

  public static void premain(String argument, Instrumentation instrumentation) {
    String[] roleAndFolder = argument.split(",", 2);
    Run.open(new File(roleAndFolder[1]));
    try {
      if (addHooks(roleAndFolder[0])) {
        instrumentation.addTransformer(new Hooks());
      }
      if (Run.file("heal").exists()) {
        StaticState.watch(instrumentation);
      }
    } catch (Exception | LinkageError problem) {
      Run.noteFailure("start", problem);
    }
  }

  private static boolean addHooks(String role) throws Exception {
    if (role.equals("maven")) {
      if (!Maven.isOutermostBuild()) {
        return false;
      }
      Maven.addHooks();
    }
    // On the JUnit Platform, Gradle hands over every class it finds, and only the engines know which are tests.
    boolean enginesPlan = role.equals("gradle-platform");
    if (role.startsWith("gradle")) {
      GradleWorker.addHooks(!enginesPlan);
    } else {
      Surefire.addHooks();
    }
    JUnit4.addHooks();
    Platform.addHooks(enginesPlan);
    return true;
  }
}
