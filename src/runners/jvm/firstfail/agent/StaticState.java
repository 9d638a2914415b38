package firstfail.agent;

import java.lang.instrument.Instrumentation;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.security.CodeSource;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Compares the system properties, and the static fields of the project's classes, from one moment to the next. */
final class StaticState {
  /** Watching may take this long, and then this share of the time that has passed. */
  private static final long INITIAL_NANOS = 200_000_000L;

  private static final double SHARE_OF_ELAPSED_TIME = 0.05;
  private static final long FIRST_USED = System.nanoTime();

  private static Instrumentation instrumentation;
  private static Object unsafe;
  private static Method shouldBeInitialized;
  private static Map<String, Object> last = new HashMap<>();
  private static long spent;
  private static boolean isWatching;

  private static final ClassValue<Boolean> IS_PROJECT_CLASS =
      new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          CodeSource source = type.getProtectionDomain().getCodeSource();
          return source != null && String.valueOf(source.getLocation()).endsWith("classes/") && !type.isSynthetic();
        }
      };

  private StaticState() {}

  /** To read a field would initialize its class, and so change the run. Only Unsafe tells whether that has happened. */
  static void watch(Instrumentation given) {
    try {
      Class<?> type = exportedUnsafe(given);
      unsafe = type.getMethod("getUnsafe").invoke(null);
      shouldBeInitialized = type.getMethod("shouldBeInitialized", Class.class);
      instrumentation = given;
    } catch (ReflectiveOperationException | RuntimeException unavailable) {
      // The properties are still watched.
    }
  }

  private static Class<?> exportedUnsafe(Instrumentation given) throws ReflectiveOperationException {
    if (!Reflect.has(Object.class, "getModule")) {
      return Class.forName("sun.misc.Unsafe");
    }
    Method moduleOf = Class.class.getMethod("getModule");
    Object agentModule = moduleOf.invoke(StaticState.class);
    Object exports = Collections.singletonMap("jdk.internal.misc", Collections.singleton(agentModule));
    Object noSet = Collections.emptySet();
    Object noMap = Collections.emptyMap();
    Instrumentation.class
        .getMethod("redefineModule", moduleOf.getReturnType(), Set.class, Map.class, Map.class, Set.class, Map.class)
        .invoke(given, moduleOf.invoke(Object.class), noSet, exports, noMap, noSet, noMap);
    return Class.forName("jdk.internal.misc.Unsafe");
  }

  /** Called before each test. The test is watched only if the time allowed for watching is not used up. */
  static synchronized void begin() {
    isWatching = spent < INITIAL_NANOS + SHARE_OF_ELAPSED_TIME * (System.nanoTime() - FIRST_USED);
    changes();
  }

  static synchronized List<String> changes() {
    List<String> changed = new ArrayList<>();
    if (!isWatching) {
      return changed;
    }
    long started = System.nanoTime();
    Map<String, Object> now = new HashMap<>();
    System.getProperties().stringPropertyNames().forEach(name -> now.put("env:" + name, System.getProperty(name)));
    for (Class<?> type : instrumentation == null ? new Class<?>[0] : instrumentation.getAllLoadedClasses()) {
      if (type.getClassLoader() != null && !type.isArray()) {
        addFields(type, now);
      }
    }
    // A class that the test was the first to use counts too: nothing tells its first values from the test's.
    now.keySet().stream().filter(name -> !Objects.equals(last.get(name), now.get(name))).forEach(changed::add);
    last = now;
    spent += System.nanoTime() - started;
    return changed;
  }

  private static void addFields(Class<?> type, Map<String, Object> state) {
    try {
      if (!IS_PROJECT_CLASS.get(type) || (Boolean) shouldBeInitialized.invoke(unsafe, type)) {
        return;
      }
      for (Field field : type.getDeclaredFields()) {
        if (Modifier.isStatic(field.getModifiers()) && !field.isSynthetic()) {
          field.setAccessible(true);
          Object value = field.get(null);
          if (!Modifier.isFinal(field.getModifiers()) || value instanceof Collection || value instanceof Map) {
            state.put("state:" + type.getName() + "." + field.getName(), fingerprint(value));
          }
        }
      }
    } catch (ReflectiveOperationException | RuntimeException | LinkageError unreadable) {
      // A failure to record resources must not fail the test.
    }
  }

  /** Summarizes the value without calling the project's own code. */
  private static Object fingerprint(Object value) {
    if (value == null || value.getClass().getClassLoader() != null) {
      return value == null ? null : System.identityHashCode(value);
    }
    if (value instanceof Collection || value instanceof Map) {
      int size = value instanceof Map ? ((Map<?, ?>) value).size() : ((Collection<?>) value).size();
      return size == 0 ? null : size;
    }
    boolean isPlain = value instanceof Number || value instanceof Boolean || value instanceof CharSequence;
    return isPlain ? value.toString() : System.identityHashCode(value);
  }
}
