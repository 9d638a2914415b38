package firstfail.agent;

import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Orders the tree of tests that JUnit Jupiter has discovered, except where the user has asked for an order. */
final class JupiterOrder {
  private final Call context;
  private final boolean keepsClasses;
  private final boolean keepsMethods;

  JupiterOrder(Call context, Object settings) {
    this.context = context;
    // Surefire's runOrder sets these too. Classes by name, or anything at random, is no order that tests can rely on.
    keepsClasses = isConfigured(settings, "junit.jupiter.testclass.order.default", "Random|Name|ReverseClassOrder");
    keepsMethods = isConfigured(settings, "junit.jupiter.testmethod.order.default", "Random");
  }

  void sort(Object root) throws ReflectiveOperationException {
    sortBelow(root, keepsClasses, keepsMethods);
  }

  private void sortBelow(Object parent, boolean keepClasses, boolean keepMethods) throws ReflectiveOperationException {
    List<Object> methods = new ArrayList<>();
    List<Object> classes = new ArrayList<>();
    for (Object child : Reflect.<Collection<?>>call(parent, "getChildren")) {
      Class<?> type = testClass(child);
      if (type == null) {
        methods.add(child);
      } else {
        classes.add(child);
        // Recent versions pass these annotations on to nested classes.
        sortBelow(child, keepClasses || has(type, "TestClassOrder"), keepMethods || has(type, "TestMethodOrder"));
      }
    }
    if (!keepMethods) {
      methods.forEach(method -> Plan.reportDefaultOrder(Ids.ofDescriptor(method)));
      methods.sort(Comparator.comparingInt(method -> Order.ofMethod(Ids.ofDescriptor(method))));
    }
    if (!keepClasses) {
      classes.sort(Comparator.comparingInt(type -> Order.ofClass(testClass(type).getName())));
    }
    if (Order.isEmpty()) {
      return;
    }
    // Jupiter runs a class's methods before its nested classes.
    methods.forEach(child -> moveToEnd(parent, child));
    classes.forEach(child -> moveToEnd(parent, child));
  }

  private static void moveToEnd(Object parent, Object child) {
    Reflect.call(parent, "removeChild", child);
    Reflect.call(parent, "addChild", child);
  }

  /** Null for a method. */
  private static Class<?> testClass(Object descriptor) {
    Object source = Reflect.optional(descriptor, "getSource");
    return source == null || Reflect.has(source, "getMethodName") ? null : Reflect.call(source, "getJavaClass");
  }

  /** JUnit's own search, which follows superclasses, interfaces and composed annotations. */
  private boolean has(Class<?> type, String annotation) throws ReflectiveOperationException {
    Class<?> wanted;
    try {
      wanted = Class.forName("org.junit.jupiter.api." + annotation, false, type.getClassLoader());
    } catch (ClassNotFoundException olderJupiter) {
      return false;
    }
    Method find =
        context
            .load("org.junit.platform.commons.support.AnnotationSupport")
            .getMethod("findAnnotation", AnnotatedElement.class, Class.class);
    return ((Optional<?>) find.invoke(null, type, wanted)).isPresent();
  }

  private static boolean isConfigured(Object settings, String key, String replaceable) {
    String orderer = Reflect.optional(settings, "get", key);
    if (orderer == null || orderer.trim().matches("org\\.(junit|apache\\.maven)\\..*(" + replaceable + ")")) {
      return false;
    }
    SharedFolder.note("The build sets " + key + ", so that order is kept.");
    return true;
  }
}
