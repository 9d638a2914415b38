package firstfail.agent;

import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/** Calls by name. The agent is compiled without the runners, and must work with whichever versions a build has. */
final class Reflect {
  private static final Map<List<Object>, Optional<Method>> METHODS = new ConcurrentHashMap<>();

  private Reflect() {}

  static boolean has(Object target, String getter) {
    return find(target.getClass(), getter, 0).isPresent();
  }

  /** Overloads are told apart by their number of arguments alone. */
  @SuppressWarnings("unchecked")
  static <T> T call(Object target, String name, Object... arguments) {
    Method method =
        find(target.getClass(), name, arguments.length)
            .orElseThrow(() -> new IllegalStateException(target.getClass().getName() + " lacks " + name));
    try {
      return (T) method.invoke(target, arguments);
    } catch (IllegalAccessException problem) {
      throw new IllegalStateException(problem);
    } catch (InvocationTargetException problem) {
      throw new IllegalStateException(problem.getCause());
    }
  }

  /** The content of the Optional that a getter returns, or null. */
  static <T> T optional(Object target, String name, Object... arguments) {
    return Reflect.<Optional<T>>call(target, name, arguments).orElse(null);
  }

  @SuppressWarnings("unchecked")
  static <T> T field(Object target, String name, T ifAbsent) {
    Field field = findField(target.getClass(), name);
    try {
      return field == null ? ifAbsent : (T) field.get(target);
    } catch (IllegalAccessException problem) {
      throw new IllegalStateException(problem);
    }
  }

  static void setIfPresent(Object target, String name, Object value) throws IllegalAccessException {
    Field field = findField(target.getClass(), name);
    if (field != null) {
      field.set(target, value);
    }
  }

  private static Field findField(Class<?> type, String name) {
    try {
      Field field = type.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException notHere) {
      return type.getSuperclass() == null ? null : findField(type.getSuperclass(), name);
    }
  }

  private static Optional<Method> find(Class<?> type, String name, int arity) {
    return METHODS.computeIfAbsent(Arrays.asList(type, name, arity), key -> search(type, name, arity));
  }

  private static Optional<Method> search(Class<?> type, String name, int arity) {
    for (Method method : type.getDeclaredMethods()) {
      if (method.getName().equals(name) && method.getParameterCount() == arity) {
        try {
          method.setAccessible(true);
          return Optional.of(method);
        } catch (RuntimeException hiddenByItsModule) {
          // An exported supertype declares it too.
        }
      }
    }
    List<Class<?>> supertypes = new ArrayList<>(Arrays.asList(type.getInterfaces()));
    if (type.getSuperclass() != null) {
      supertypes.add(type.getSuperclass());
    }
    return supertypes.stream()
        .map(supertype -> search(supertype, name, arity))
        .filter(Optional::isPresent)
        .findFirst()
        .orElse(Optional.empty());
  }
}
