#pragma once

#include <cstdint>
#include <span>

// The rules that choose between Gable's kernels for a dense product and the vendor's.
namespace gable::detail {

/// Who computes a product of m × k and k × n, where m ≥ n.
enum class ProductMethod : std::uint8_t {
  vendor,
  batched,  ///< many small items
  tall,     ///< a long m, with small n and k
  inner,    ///< split-K: a long k, with small m and n
  gemv,     ///< a large matrix times a vector
  squares,  ///< split-K on FP64 tensor cores: a middling k, with m and n of a few squares of 32
  gram,     ///< a Gram matrix that fills the card
  portable  ///< so little work that the launch counts, and Gable's is the quicker
};

struct ProductRule {
  struct Sizes {
    std::int64_t least, most;
    bool hold(std::int64_t size) const { return least <= size && size <= most; }
  };

  enum Types : std::uint8_t {
    floats = 1,
    doubles = 2,
    reals = floats | doubles,
    complex_floats = 4,
    complex_doubles = 8,
    complexes = complex_floats | complex_doubles,
    halves = 16
  };

  enum Needs : std::uint8_t {
    symmetric = 1,  ///< a Gram matrix
    cores = 2,      ///< tensor cores that are fast with doubles
    across_k = 4,   ///< both operands are contiguous across k, as in AᵀB of row-major matrices
    packs = 8,      ///< of 16 bytes, across k
    along_k = 16,   ///< such packs along k, as in ABᵀ of row-major matrices
    exact = 32,     ///< no faster precision has been asked for
    widening = 64   ///< floats whose products and sums are doubles. Only the rules that name this apply to them
  };

  ProductMethod method;
  Types types;
  Sizes count, m, n, k;
  int needs = 0;
  std::int64_t most_work = INT64_MAX;  ///< m n k, with m, and n unless it is 1, in whole tiles of 64
};

/// The first rule that fits holds, and the vendor takes a product that none fits.
using ProductRules = std::span<const ProductRule>;

ProductRules cautious_product_rules();
ProductRules hopper_product_rules();

}  // namespace gable::detail
