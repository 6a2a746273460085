#include <algorithm>
#include <cfloat>
#include <unordered_map>
#include <unordered_set>

#include "expr/evaluate.hpp"

// Terms that are too much for one pass.
namespace gable::detail {
namespace {

class Subdivider {
 public:
  explicit Subdivider(int budget) : budget_(budget) {}

  /// From the leaves up, with no recursion. A part is dropped once its last user is done, and its memory with it.
  Term subdivide(const Term& root) {
    count_uses(root);
    std::vector<const Node*> stack = {root.node()};
    while (!stack.empty()) {
      const Node* node = stack.back();
      const std::size_t height = stack.size();
      if (!parts_[node].term) {
        for (const Term& operand : node->operands) {
          if (is_heavy(operand) && !parts_[operand.node()].term) stack.push_back(operand.node());
        }
        if (stack.size() != height) continue;
        parts_[node].term = lightened(*node);
      }
      stack.pop_back();
    }
    return parts_[root.node()].term;
  }

 private:
  struct Part {
    Term term;
    int uses = 0;
  };

  bool is_heavy(const Term& term) const { return term && term->weight > budget_; }

  void count_uses(const Term& root) {
    for (std::vector<const Node*> stack = {root.node()}; !stack.empty();) {
      const Node* node = stack.back();
      stack.pop_back();
      for (const Term& operand : node->operands) {
        if (is_heavy(operand) && parts_[operand.node()].uses++ == 0) stack.push_back(operand.node());
      }
    }
  }

  Term lightened(const Node& node) {
    Term operands[3];
    for (int i = 0; i < 3; ++i) {
      operands[i] = is_heavy(node.operands[i]) ? parts_[node.operands[i].node()].term : node.operands[i];
    }
    Term result = node.kind == Node::Kind::lines ? without_lines(node, operands) : fitted(node, operands);
    for (const Term& operand : node.operands) {
      if (is_heavy(operand) && --parts_[operand.node()].uses == 0) parts_[operand.node()].term = {};
    }
    return result;
  }

  Term without_lines(const Node& node, const Term (&operands)[3]) const {
    if (node.line_op == LineOp::cumsum) return materialized(Term(rebuilt(node, operands)));
    return within_weight(composed_softmax(node.line_op, operands[0], node.line_axes), budget_);
  }

  /// Computes the heaviest operands until the rest fits.
  Term fitted(const Node& node, Term (&operands)[3]) {
    while (true) {
      Node* candidate = rebuilt(node, operands);
      Term term(candidate);
      if (candidate->weight > budget_) candidate->weight = shared_weight({&term, 1}, budget_);
      if (candidate->weight <= budget_) return term;

      const Term heaviest = *std::ranges::max_element(operands, {}, [](const Term& x) { return x ? x->weight : 0; });
      const Term computed = materialized(heaviest);
      for (int i = 0; i < 3; ++i) {
        if (operands[i].node() != heaviest.node()) continue;
        operands[i] = computed;
        if (is_heavy(node.operands[i])) parts_[node.operands[i].node()].term = computed;
      }
    }
  }

  int budget_;
  std::unordered_map<const Node*, Part> parts_;
};

}  // namespace

int shared_weight(std::span<const Term> roots, int budget) {
  std::unordered_set<const Node*> seen;
  std::vector<const Node*> stack;
  for (const Term& root : roots) stack.push_back(root.node());
  int weight = 0;
  while (!stack.empty() && weight <= budget) {
    const Node* node = stack.back();
    stack.pop_back();
    if (!seen.insert(node).second) continue;
    // Under a permutation the same nodes are other values.
    const bool apart = node->kind == Node::Kind::permutation && (roots.size() > 1 || node != roots[0].node());
    weight += apart ? node->weight : own_weight(*node);
    for (const Term& operand : node->operands) {
      if (operand && !apart) stack.push_back(operand.node());
    }
  }
  return weight;
}

Term within_weight(const Term& term, int budget) {
  return term->weight <= budget ? term : Subdivider(budget).subdivide(term);
}

Term composed_softmax(LineOp op, const Term& x, Axes axes) {
  if (x->size() == 0) return x;
  // The largest is taken off by itself: within one logsumexp it would swallow the low digits. It is kept
  // finite, so that an infinity spoils only what it must.
  const double finite = x->type == DType::float32 ? FLT_MAX : DBL_MAX;
  const Term top = apply(Op::minimum, reduce(Reducer::max, x, axes), number(x->type, finite));
  const Term shifted = apply(Op::subtract, x, apply(Op::maximum, top, number(x->type, -finite)));
  if (op == LineOp::log_softmax) return apply(Op::subtract, shifted, reduce(Reducer::logsumexp, shifted, axes));
  const Term grown = apply(Op::exp, shifted);
  return apply(Op::divide, grown, reduce(Reducer::sum, grown, axes));
}

}  // namespace gable::detail
