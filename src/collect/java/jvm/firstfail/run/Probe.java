package firstfail.run;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.IntStream;

/**
 * Counts what traced classes execute. Class initializers count for no test, since they would fall
 * to whichever test came first. Counts are approximate where a test runs several threads.
 */
public final class Probe {
  private static final int NONE = -1;
  private static final long[] COUNTS = new long[Integer.getInteger("firstfail.nodes", 0)];
  private static final boolean[] REACHED = new boolean[COUNTS.length];
  private static final Map<Long, long[]> TRANSFERS = new ConcurrentHashMap<>();
  private static final Queue<Integer> METHOD_ORDER = new ConcurrentLinkedQueue<>();

  private static int initializers;
  private static int decision = NONE;
  private static int callSite = NONE;
  private static int calledSignature = NONE;

  private Probe() {}

  public static void startInitializer(int method) {
    REACHED[method] = true;
    initializers++;
  }

  public static void endInitializer() {
    initializers = Math.max(0, initializers - 1);
  }

  public static void enter(int method, int signature) {
    REACHED[method] = true;
    if (initializers == 0) {
      if (COUNTS[method]++ == 0) {
        METHOD_ORDER.add(method);
      }
      int site = callSite;
      if (site != NONE && calledSignature == signature) {
        transfer(site, method);
      }
      callSite = NONE;
    }
  }

  public static void statement(int node) {
    if (initializers == 0) {
      COUNTS[node]++;
      int from = decision;
      if (from != NONE) {
        decision = NONE;
        transfer(from, node);
      }
    }
  }

  public static void decide(int node) {
    if (initializers == 0) {
      decision = node;
    }
  }

  public static void call(int node, int signature) {
    if (initializers == 0) {
      callSite = node;
      calledSignature = signature;
    }
  }

  public static void returned() {
    if (initializers == 0) {
      callSite = NONE;
    }
  }

  private static void transfer(int from, int to) {
    TRANSFERS.computeIfAbsent((long) from * COUNTS.length + to, key -> new long[1])[0]++;
  }

  /** Everything counted since the last call. */
  static Trace drain() {
    Trace trace = new Trace();
    for (int node = 0; node < COUNTS.length; node++) {
      if (COUNTS[node] > 0) {
        trace.nodes.put(node, COUNTS[node]);
        COUNTS[node] = 0;
      }
    }
    TRANSFERS.forEach(
        (key, count) -> trace.transfers.put(key / COUNTS.length + " " + key % COUNTS.length, count[0]));
    TRANSFERS.clear();
    trace.methodOrder.addAll(new ArrayList<>(METHOD_ORDER));
    METHOD_ORDER.clear();
    // An initializer that threw never reported its end.
    initializers = 0;
    return trace;
  }

  /** The methods entered since the last call, inside initializers too. */
  static List<Integer> drainReached() {
    List<Integer> reached = IntStream.range(0, REACHED.length).filter(m -> REACHED[m]).boxed().toList();
    Arrays.fill(REACHED, false);
    return reached;
  }
}
