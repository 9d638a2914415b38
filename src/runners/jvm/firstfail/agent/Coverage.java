package firstfail.agent;

import java.io.IOException;
import java.lang.instrument.ClassFileTransformer;
import java.security.ProtectionDomain;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;

/** Tells firstfail which methods of the project's own classes each test enters. */
public final class Coverage implements ClassFileTransformer {
  /** Probes slow every test down alike, so a request for only a few tests is declined. */
  static final boolean IS_MEASURED =
      SharedFolder.file("measure.txt").exists()
          && SharedFolder.lines(SharedFolder.file("measure.txt")).indexOf("except") == 0;

  /** Further methods share the last place, which is not reported. */
  private static final int MOST_METHODS = 1 << 20;

  private static final boolean[] ENTERED = new boolean[IS_MEASURED ? MOST_METHODS + 1 : 0];
  private static final Map<String, Integer> NUMBERS = new HashMap<>();

  /** The names of the repository's files, without folder or extension. */
  private final Set<String> sourceNames = new HashSet<>();

  Coverage() {
    for (String file : SharedFolder.lines(SharedFolder.file("project-files.txt"))) {
      sourceNames.add(file.substring(file.lastIndexOf('/') + 1).split("\\.", -1)[0]);
    }
  }

  /** What every method of the project calls first. */
  public static void enter(int method) {
    ENTERED[method] = true;
  }

  /** A test also gets what ran since the test before it, which is its class's set-up and its constructor. */
  static synchronized void report(String id) {
    StringJoiner entered = new StringJoiner(" ");
    for (int method = 0; method < NUMBERS.size(); method++) {
      if (ENTERED[method]) {
        ENTERED[method] = false;
        entered.add(Integer.toString(method));
      }
    }
    if (!NUMBERS.isEmpty()) {
      SharedFolder.write("covers", id, entered.toString());
    }
  }

  private static synchronized int numberOf(String className, String method) {
    Integer number = NUMBERS.get(className + "#" + method);
    if (number != null || NUMBERS.size() == MOST_METHODS) {
      return number == null ? MOST_METHODS : number;
    }
    SharedFolder.write("method", Integer.toString(NUMBERS.size()), className, method);
    NUMBERS.put(className + "#" + method, NUMBERS.size());
    return NUMBERS.size() - 1;
  }

  /** Another module of the project may come as a jar in its build folder. */
  private boolean isOfProject(String path, ProtectionDomain domain) {
    Object location = domain == null || domain.getCodeSource() == null ? null : domain.getCodeSource().getLocation();
    String top = path.substring(path.lastIndexOf('/') + 1).split("\\$", -1)[0];
    return String.valueOf(location).matches(".*(/|/target/[^/]*jar|/build/libs/[^/]*jar)")
        && (sourceNames.contains(top) || sourceNames.contains(top.replaceFirst("Kt$", "")));
  }

  @Override
  public byte[] transform(ClassLoader loader, String path, Class<?> redefined, ProtectionDomain domain, byte[] bytes) {
    if (loader == null || path == null || !isOfProject(path, domain)) {
      return null;
    }
    try {
      // Some loaders, such as OSGi's, hide the boot class path.
      Class.forName(Coverage.class.getName(), false, loader);
      return EntryProbes.add(bytes, method -> numberOf(path.replace('/', '.'), method));
    } catch (ClassNotFoundException | IOException | RuntimeException unsuitable) {
      return null;
    }
  }
}
