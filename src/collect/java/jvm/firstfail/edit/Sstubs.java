package firstfail.edit;

import com.sun.source.tree.BinaryTree;
import com.sun.source.tree.BlockTree;
import com.sun.source.tree.ExpressionTree;
import com.sun.source.tree.IdentifierTree;
import com.sun.source.tree.IfTree;
import com.sun.source.tree.LiteralTree;
import com.sun.source.tree.MemberSelectTree;
import com.sun.source.tree.MethodInvocationTree;
import com.sun.source.tree.MethodTree;
import com.sun.source.tree.ParenthesizedTree;
import com.sun.source.tree.Tree;
import com.sun.source.tree.UnaryTree;
import com.sun.source.tree.VariableTree;
import com.sun.source.util.JavacTask;
import com.sun.source.util.TreePath;
import com.sun.source.util.TreePathScanner;
import com.sun.source.util.Trees;
import firstfail.edit.Source.Splice;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.lang.model.element.Element;
import javax.lang.model.element.ExecutableElement;
import javax.lang.model.element.Modifier;
import javax.lang.model.element.VariableElement;
import javax.lang.model.type.TypeKind;
import javax.lang.model.type.TypeMirror;
import javax.lang.model.util.ElementFilter;

/**
 * One-statement edits after the patterns of ManySStuBs4J. The patterns name fixes, so each edit
 * goes the other way: where the fix adds a condition, the edit drops one.
 */
final class Sstubs extends TreePathScanner<Void, Void> {
  private static final List<List<String>> OPERATOR_FAMILIES =
      List.of(
          List.of("<", "<=", ">", ">="), List.of("==", "!="), List.of("&&", "||"),
          List.of("+", "-", "*", "/", "%"), List.of("&", "|", "^"), List.of("<<", ">>", ">>>"));

  private final List<String> candidates = new ArrayList<>();
  private final List<VariableElement> locals = new ArrayList<>();
  private final Map<Element, Set<Integer>> fieldUses = new LinkedHashMap<>();
  private final Source source;
  private final Trees trees;
  private final Alternatives alternatives;
  private final Random random;
  private MethodTree method;

  private Sstubs(JavacTask task, Source source, Random random) {
    this.source = source;
    this.trees = Trees.instance(task);
    this.alternatives = new Alternatives(task.getTypes());
    this.random = random;
  }

  static List<String> in(JavacTask task, Source source, Random random) {
    Sstubs scanner = new Sstubs(task, source, random);
    scanner.scan(source.unit(), null);
    scanner.fieldUses.forEach(scanner::changeModifier);
    return scanner.candidates;
  }

  /** Only what was typed can be edited, not the constructors and calls that javac adds. */
  @Override
  public Void scan(Tree tree, Void unused) {
    return tree == null || source.end(tree) < 0 ? null : super.scan(tree, unused);
  }

  @Override
  public Void visitMethod(MethodTree tree, Void unused) {
    MethodTree outer = method;
    int known = locals.size();
    method = tree;
    scan(tree.getParameters(), null);
    scan(tree.getBody(), null);
    locals.subList(known, locals.size()).clear();
    method = outer;
    return null;
  }

  @Override
  public Void visitBlock(BlockTree tree, Void unused) {
    int known = locals.size();
    super.visitBlock(tree, unused);
    locals.subList(known, locals.size()).clear();
    return null;
  }

  @Override
  public Void visitVariable(VariableTree tree, Void unused) {
    scan(tree.getInitializer(), null);
    if (element(tree) instanceof VariableElement variable && !variable.getKind().isField()) {
      locals.add(variable);
    }
    return null;
  }

  @Override
  public Void visitIdentifier(IdentifierTree tree, Void unused) {
    if (element(tree) instanceof VariableElement variable && !tree.getName().toString().matches("this|super")) {
      noteFieldUse(variable, tree);
      TreePath parent = getCurrentPath().getParentPath();
      boolean receives =
          parent.getLeaf() instanceof MemberSelectTree select
              && parent.getParentPath().getLeaf() instanceof MethodInvocationTree call
              && call.getMethodSelect() == select;
      String pattern = receives ? "CHANGE_CALLER_IN_FUNCTION_CALL"
          : parent.getLeaf() instanceof BinaryTree ? "CHANGE_OPERAND" : "CHANGE_IDENTIFIER";
      List<String> others = variablesOf(variable.asType()).filter(n -> !tree.getName().contentEquals(n)).toList();
      offer(pattern, others, name -> source.replace(tree, name));
    }
    return null;
  }

  @Override
  public Void visitMemberSelect(MemberSelectTree tree, Void unused) {
    if (element(tree) instanceof VariableElement field) {
      noteFieldUse(field, tree);
    }
    return super.visitMemberSelect(tree, unused);
  }

  @Override
  public Void visitLiteral(LiteralTree tree, Void unused) {
    if (tree.getValue() instanceof Boolean value) {
      offer("SWAP_BOOLEAN_LITERAL", List.of(!value), other -> source.replace(tree, other.toString()));
    } else if (tree.getValue() instanceof Number value) {
      offer("CHANGE_NUMERAL", List.of(1, -1), step -> source.replace(tree, numeral(value, step)));
    }
    return null;
  }

  @Override
  public Void visitUnary(UnaryTree tree, Void unused) {
    String operand = source.text(tree.getExpression());
    String changed =
        switch (tree.getKind()) {
          case POSTFIX_INCREMENT -> operand + "--";
          case POSTFIX_DECREMENT -> operand + "++";
          case PREFIX_INCREMENT -> "--" + operand;
          case PREFIX_DECREMENT -> "++" + operand;
          default -> operand;
        };
    offer("CHANGE_UNARY_OPERATOR", List.of(changed), text -> source.replace(tree, text));
    return super.visitUnary(tree, unused);
  }

  @Override
  public Void visitBinary(BinaryTree tree, Void unused) {
    int from = source.end(tree.getLeftOperand());
    int to = source.start(tree.getRightOperand());
    String operator = from < 0 || to < from ? "" : source.text().substring(from, to).strip();
    for (List<String> family : OPERATOR_FAMILIES) {
      if (family.contains(operator) && type(tree).getKind().isPrimitive()) {
        int at = source.text().indexOf(operator, from);
        List<String> others = family.stream().filter(other -> !other.equals(operator)).toList();
        offer("CHANGE_OPERATOR", others, other -> new Splice(at, at + operator.length(), other));
      }
    }
    return super.visitBinary(tree, unused);
  }

  @Override
  public Void visitIf(IfTree tree, Void unused) {
    if (tree.getCondition() instanceof ParenthesizedTree condition
        && condition.getExpression() instanceof BinaryTree both) {
      List<ExpressionTree> sides = List.of(both.getLeftOperand(), both.getRightOperand());
      if (both.getKind() == Tree.Kind.CONDITIONAL_AND) {
        offer("MORE_SPECIFIC_IF", sides, side -> source.replace(both, source.text(side)));
      } else if (both.getKind() == Tree.Kind.CONDITIONAL_OR) {
        offer("LESS_SPECIFIC_IF", sides, side -> source.replace(both, source.text(side)));
      }
    }
    return super.visitIf(tree, unused);
  }

  @Override
  public Void visitMethodInvocation(MethodInvocationTree tree, Void unused) {
    if (element(tree) instanceof ExecutableElement called && !called.isVarArgs()
        && tree.getArguments().stream().allMatch(argument -> source.end(argument) >= 0)) {
      int nameEnd = source.end(tree.getMethodSelect());
      int nameStart = nameEnd - called.getSimpleName().length();
      offer("DIFFERENT_METHOD_SAME_ARGS", alternatives.sameArguments(called), n -> new Splice(nameStart, nameEnd, n));
      changeArguments(tree, called, nameEnd);
    }
    return super.visitMethodInvocation(tree, unused);
  }

  private void changeArguments(MethodInvocationTree call, ExecutableElement called, int nameEnd) {
    List<String> arguments = call.getArguments().stream().map(source::text).toList();
    List<List<String>> fewer = new ArrayList<>();
    for (int position : alternatives.droppable(called)) {
      fewer.add(new ArrayList<>(arguments));
      fewer.get(fewer.size() - 1).remove(position);
    }
    List<List<String>> more =
        alternatives.addable(called).stream()
            .flatMap(type -> Stream.concat(variablesOf(type), Stream.of(defaultValue(type))))
            .map(extra -> Stream.concat(arguments.stream(), Stream.of(extra)).toList())
            .toList();
    List<List<String>> swapped = new ArrayList<>();
    for (int at = 1; at < arguments.size(); at++) {
      if (alternatives.same(type(call.getArguments().get(at - 1)), type(call.getArguments().get(at)))) {
        swapped.add(new ArrayList<>(arguments));
        Collections.swap(swapped.get(swapped.size() - 1), at - 1, at);
      }
    }
    Function<List<String>, Splice> rewrite =
        list -> new Splice(nameEnd, source.end(call), "(" + String.join(", ", list) + ")");
    offer("OVERLOAD_METHOD_MORE_ARGS", fewer, rewrite);
    offer("OVERLOAD_METHOD_DELETED_ARGS", more, rewrite);
    offer("SWAP_ARGUMENTS", swapped, rewrite);
  }

  /** Private fields only: other files and the tests are not compiled again. */
  private void noteFieldUse(VariableElement variable, Tree use) {
    if (method != null && variable.getKind().isField() && variable.getModifiers().contains(Modifier.PRIVATE)) {
      fieldUses.computeIfAbsent(variable, field -> new TreeSet<>()).add(source.line(source.start(use)));
    }
  }

  private void changeModifier(Element field, Set<Integer> useLines) {
    if (trees.getTree(field) instanceof VariableTree declaration && source.end(declaration.getModifiers()) >= 0) {
      String modifiers = source.text(declaration.getModifiers());
      String toggled = field.getModifiers().contains(Modifier.FINAL) || random.nextInt(4) == 0 ? "transient" : "static";
      String changed = modifiers.contains(toggled) ? modifiers.replace(toggled, "") : modifiers + " " + toggled;
      List<Splice> splice = List.of(source.replace(declaration.getModifiers(), changed));
      candidates.add(source.candidate("CHANGE_MODIFIER", declaration, useLines, splice));
    }
  }

  private <T> void offer(String pattern, List<T> choices, Function<T, Splice> edit) {
    if (method != null && !choices.isEmpty()) {
      Splice splice = edit.apply(choices.get(random.nextInt(choices.size())));
      candidates.add(source.candidate(pattern, method, List.of(), List.of(splice)));
    }
  }

  private Stream<String> variablesOf(TypeMirror type) {
    if (method == null) {
      return Stream.empty();
    }
    boolean isStatic = method.getModifiers().getFlags().contains(Modifier.STATIC);
    TreePath path = getCurrentPath();
    while (path.getLeaf() != method) {
      path = path.getParentPath();
    }
    Stream<VariableElement> fields =
        ElementFilter.fieldsIn(trees.getElement(path.getParentPath()).getEnclosedElements()).stream()
            .filter(field -> !isStatic || field.getModifiers().contains(Modifier.STATIC));
    return Stream.concat(locals.stream(), fields)
        .filter(variable -> alternatives.same(variable.asType(), type))
        .map(variable -> variable.getSimpleName().toString())
        .distinct();
  }

  private Element element(Tree tree) {
    return trees.getElement(new TreePath(getCurrentPath(), tree));
  }

  private TypeMirror type(Tree tree) {
    return trees.getTypeMirror(new TreePath(getCurrentPath(), tree));
  }

  private static String defaultValue(TypeMirror type) {
    return type.getKind() == TypeKind.BOOLEAN ? "false" : type.getKind().isPrimitive() ? "0" : "null";
  }

  private static String numeral(Number value, int step) {
    String text =
        value instanceof Integer ? String.valueOf(value.intValue() + step)
            : value instanceof Long ? value.longValue() + step + "L"
            : value.doubleValue() + step + (value instanceof Float ? "f" : "");
    return text.startsWith("-") ? "(" + text + ")" : text;
  }
}
