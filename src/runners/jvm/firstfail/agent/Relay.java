package firstfail.agent;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Hands a build over to firstfail, where a script has started it by a path, as with {@code ./mvnw}. */
final class Relay {
  private Relay() {}

  static void addHooks() {
    Hooks.add(
        "org.codehaus.plexus.classworlds.launcher.Launcher",
        "main",
        main -> relay(main, new File(System.getProperty("maven.home"), "bin/mvn")));
    Hooks.add("org.gradle.wrapper.GradleWrapperMain", "main", main -> relay(main, gradleWrapper()));
  }

  /** The wrapper's jar is in gradle/wrapper. */
  private static File gradleWrapper() {
    File jar = new File(System.getProperty("java.class.path")).getAbsoluteFile();
    return new File(jar.getParentFile().getParentFile().getParentFile(), "gradlew");
  }

  private static Object relay(Call main, File program) throws Throwable {
    if (!program.isFile()) {
      return main.proceed();
    }
    List<String> words = new ArrayList<>(Arrays.asList(SharedFolder.file("relay").getPath()));
    if (!program.canExecute()) {
      words.add("sh");
    }
    words.add(program.getPath());
    words.addAll(Arrays.asList((String[]) main.arguments[0]));
    ProcessBuilder build = new ProcessBuilder(words).inheritIO();
    // Maven's script has already put these among the arguments.
    build.environment().remove("MAVEN_ARGS");
    System.exit(build.start().waitFor());
    return null;
  }
}
