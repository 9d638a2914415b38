package firstfail.agent;

import java.io.File;
import java.lang.instrument.Instrumentation;

/**
 * Makes a build run its tests in firstfail's order: {@code -javaagent:RUN/firstfail-agent.jar=ROLE,RUN}.
 *
 * <p>Neither Surefire nor Gradle can be handed an order or be asked to stop, so the agent wraps a few of their methods,
 * and of JUnit's. The manifest puts it on the boot class path, where every class loader can see it.
 *
 * <p>A Gradle worker's role is followed by {@code :} and the name of its task's folder in RUN.
 */
public final class Agent {
  private Agent() {}

  public static void premain(String argument, Instrumentation instrumentation) {
    String[] roleAndFolder = argument.split(",", 2);
    SharedFolder.open(new File(roleAndFolder[1]));
    try {
      if (addHooks(roleAndFolder[0])) {
        instrumentation.addTransformer(new Hooks());
      }
      if (Coverage.IS_MEASURED && !roleAndFolder[0].equals("maven")) {
        // Such a transformer comes after JaCoCo's, which knows a class by a hash of its bytes.
        instrumentation.addTransformer(new Coverage(), true);
      }
      if (TestDetails.WATCHES_STATE) {
        StaticState.watch(instrumentation);
      }
    } catch (Exception | LinkageError problem) {
      SharedFolder.noteFailure("start", problem);
    }
  }

  private static boolean addHooks(String role) throws Exception {
    if (role.equals("relay")) {
      Relay.addHooks();
      return true;
    }
    if (role.equals("maven")) {
      if (!Maven.isOutermostBuild()) {
        return false;
      }
      Maven.addHooks();
    }
    if (role.startsWith("gradle")) {
      GradleWorker.addHooks(role);
    } else {
      Surefire.addHooks();
    }
    JUnit4.addHooks();
    Platform.addHooks(role.startsWith(GradleWorker.PLATFORM));
    return true;
  }
}
