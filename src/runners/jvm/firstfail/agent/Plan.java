package firstfail.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The classes that the runner means to run: their own order, which are under way, and which it has been through. */
final class Plan {
  /** Tells Maven's JVM, which may hold the plan, that a fork has left tests out. */
  private static final String SKIPPED_AFTER_FAILURES = "skipped-after-failures";

  /** By thread, since Maven may build several modules at once. */
  private static final ThreadLocal<List<String>> PLANNED = ThreadLocal.withInitial(ArrayList::new);

  private static final List<String> UNDER_WAY = new CopyOnWriteArrayList<>();
  private static final Set<String> LISTED = ConcurrentHashMap.newKeySet();
  private static final Set<String> RAN = ConcurrentHashMap.newKeySet();
  private static volatile boolean isCut;

  private Plan() {}

  static void add(String name) {
    PLANNED.get().add(name);
    RAN.remove(name);
    Run.write("plan", name);
  }

  /** The next class or method in the runner's own order. */
  static void listOwn(String id) {
    if (LISTED.add(id)) {
      Run.write("own", id);
    }
  }

  static List<String> underWay() {
    return UNDER_WAY;
  }

  static void enter(String name) {
    UNDER_WAY.add(name);
  }

  static void leave(String name) {
    UNDER_WAY.remove(name);
    if (!isCut && !UNDER_WAY.contains(name)) {
      writeRan(name);
    }
  }

  /** For a method that runs one whole class and returns nothing. */
  static Object runClass(String name, Call run) throws Throwable {
    enter(name);
    try {
      return run.proceedUnlessStopped();
    } catch (Throwable problem) {
      isCut = true;
      throw problem;
    } finally {
      leave(name);
    }
  }

  /** Whether the caller must leave out what it was about to run. */
  static boolean cutIfStopped() {
    boolean isStopped = Run.isStopped();
    if (isStopped) {
      isCut = true;
    }
    return isStopped;
  }

  static void cutAfterFailures() throws IOException {
    isCut = true;
    Run.file(SKIPPED_AFTER_FAILURES).createNewFile();
  }

  /** A runner that ended normally has also been through the classes of which the agent saw nothing. */
  static void close(boolean endedNormally) {
    if (endedNormally && !Run.isStopped() && !Run.file(SKIPPED_AFTER_FAILURES).exists()) {
      PLANNED.get().forEach(Plan::writeRan);
    }
    PLANNED.remove();
  }

  private static void writeRan(String name) {
    if (RAN.add(name)) {
      Run.write("ran", name);
    }
  }
}
