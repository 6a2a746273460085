#pragma once

#include <list>
#include <optional>
#include <thread>

#include "array.hpp"

namespace gable::python {

struct Array::State : std::enable_shared_from_this<State> {
  ~State();

  Array array() { return Array(shared_from_this()); }
  void place_in(std::shared_ptr<Region> memory);
  /// Takes it off the list of pending arrays.
  Formula take_formula();

  Operand operand;
  int ndim = 0;
  std::optional<Strided> strided;  ///< past three dimensions. While it is pending, only the shape is known
  bool read_only = false;
  std::shared_ptr<Region> region;

  std::optional<Formula> formula;
  std::list<State*>::iterator place;
  std::thread::id fusing_thread;  ///< whose Fusion it was made in
  std::string failure;            ///< why it has neither a region nor a formula
};

}  // namespace gable::python
