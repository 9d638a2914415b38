package firstfail.agent;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** The classes that the runner means to run: their default order, which are running, and which have finished. */
final class Plan {
  /** Tells Maven's JVM, which may hold the plan, that a fork has left tests out. */
  private static final String SKIPPED_AFTER_FAILURES = "skipped-after-failures";

  /** By thread, since Maven may build several modules at once. */
  private static final ThreadLocal<List<String>> PLANNED = ThreadLocal.withInitial(ArrayList::new);

  private static final List<String> RUNNING = new CopyOnWriteArrayList<>();
  private static final Set<String> LISTED = ConcurrentHashMap.newKeySet();
  private static final Set<String> RAN = ConcurrentHashMap.newKeySet();
  private static volatile boolean isIncomplete;

  private Plan() {}

  static void add(String name) {
    PLANNED.get().add(name);
    RAN.remove(name);
    SharedFolder.write("plan", name);
  }

  /** Reports the next class or method in the runner's default order. */
  static void reportDefaultOrder(String id) {
    if (LISTED.add(id)) {
      SharedFolder.write("own", id);
    }
  }

  static List<String> runningClasses() {
    return RUNNING;
  }

  static void enter(String name) {
    RUNNING.add(name);
  }

  static void leave(String name) {
    RUNNING.remove(name);
    if (!isIncomplete && !RUNNING.contains(name)) {
      writeRan(name);
    }
  }

  /** For a method that runs one whole class and returns nothing. */
  static Object runClass(String name, Call run) throws Throwable {
    enter(name);
    try {
      return run.proceedUnlessStopped();
    } catch (Throwable problem) {
      isIncomplete = true;
      throw problem;
    } finally {
      leave(name);
    }
  }

  /** Whether the caller must leave out what it was about to run. */
  static boolean skipIfStopped() {
    boolean isStopped = SharedFolder.isStopped();
    if (isStopped) {
      isIncomplete = true;
    }
    return isStopped;
  }

  static void markSkippedAfterFailures() throws IOException {
    isIncomplete = true;
    SharedFolder.file(SKIPPED_AFTER_FAILURES).createNewFile();
  }

  /** A runner that ended normally has also finished the classes of which the agent saw nothing. */
  static void close(boolean endedNormally) {
    if (endedNormally && !SharedFolder.isStopped() && !SharedFolder.file(SKIPPED_AFTER_FAILURES).exists()) {
      PLANNED.get().forEach(Plan::writeRan);
    }
    PLANNED.remove();
  }

  private static void writeRan(String name) {
    if (RAN.add(name)) {
      SharedFolder.write("ran", name);
    }
  }
}
