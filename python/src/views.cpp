// Indexing, and the other views of an array.
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "bind.hpp"
#include "formula.hpp"

namespace gable::python {
namespace {

/// A view in the making, from the outermost axis in.
class ViewBuilder {
 public:
  explicit ViewBuilder(const Array& whole) : whole_(whole.strided()), view_{whole_.first} {}

  void new_axis() { add(1, 0); }
  /// Takes the next axes whole, until `left` of them remain.
  void keep_all_but(int left) {
    for (; next_ < whole_.ndim() - left; ++next_) add(whole_.shape[next_], whole_.strides[next_]);
  }
  void take_slice(nb::handle slice) {
    Py_ssize_t first = 0, end = 0, step = 0;
    if (PySlice_Unpack(slice.ptr(), &first, &end, &step) != 0) throw nb::python_error();
    const Py_ssize_t count = PySlice_AdjustIndices(whole_.shape[next_], &first, &end, step);
    if (count > 0) offset_ += first * whole_.strides[next_];
    add(count, whole_.strides[next_++] * (count > 1 ? step : 1));
  }
  void take_index(std::int64_t index) {
    const std::int64_t extent = whole_.shape[next_];
    if (index < -extent || index >= extent) {
      throw IndexError("index " + std::to_string(index) + " is out of range for axis " + std::to_string(next_) +
                       " of shape " + tuple_text(whole_.shape));
    }
    offset_ += (index < 0 ? index + extent : index) * whole_.strides[next_++];
  }

  Strided finish() && {
    keep_all_but(0);
    Operand& first = view_.first;
    if (element_count(whole_.shape) != 0) first.data = static_cast<char*>(first.data) + offset_ * first.element_size;
    return std::move(view_);
  }

 private:
  void add(std::int64_t extent, std::int64_t stride) {
    view_.shape.push_back(extent);
    view_.strides.push_back(stride);
  }

  const Strided whole_;
  Strided view_;
  int next_ = 0;
  std::int64_t offset_ = 0;
};

std::int64_t integer_index(nb::handle key) {
  const Py_ssize_t index = PyNumber_AsSsize_t(key.ptr(), PyExc_IndexError);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return index;
}

/// Whether it is a mask, a list, or nothing that indexes. `gable._indexing` takes those.
bool is_advanced(nb::handle key) {
  if (PyLong_CheckExact(key.ptr()) || PySlice_Check(key.ptr()) || key.is_none() || key.ptr() == Py_Ellipsis)
    return false;
  if (PyBool_Check(key.ptr()) || PyIndex_Check(key.ptr()) == 0) return true;
  if (!nb::hasattr(key, "__dlpack__")) return false;
  const nb::object type = key.attr("dtype");
  return nb::cast<int>(key.attr("ndim")) != 0 || std::string_view(nb::str(nb::handle(type)).c_str()).ends_with("bool");
}

bool any_advanced(const nb::tuple& keys) { return std::any_of(keys.begin(), keys.end(), is_advanced); }

nb::tuple keys_in(nb::handle key) {
  return nb::isinstance<nb::tuple>(key) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
}

Array indexed(const Array& a, const nb::tuple& keys) {
  int left = 0, ellipses = 0;
  for (const nb::handle key : keys) (key.ptr() == Py_Ellipsis ? ellipses : left) += key.is_none() ? 0 : 1;
  if (ellipses > 1) throw IndexError("an index has at most one ...");
  if (left > a.ndim()) throw IndexError(std::to_string(left) + " indices are too many for shape " + a.shape_text());
  ViewBuilder view(a);
  for (const nb::handle key : keys) {
    if (key.is_none()) {
      view.new_axis();
    } else if (key.ptr() == Py_Ellipsis) {
      view.keep_all_but(left);
    } else {
      PySlice_Check(key.ptr()) ? view.take_slice(key) : view.take_index(integer_index(key));
      --left;
    }
  }
  return a.view(std::move(view).finish());
}

/// One element is a copy, as in NumPy, or `a[0], a[1] = a[1], a[0]` would lose one.
nb::object get_item(nb::pointer_and_handle<Array> self, nb::handle key) {
  const Array& a = *self.p;
  const nb::tuple keys = keys_in(key);
  if (any_advanced(keys)) return nb::module_::import_("gable._indexing").attr("get_items")(self.h, keys);
  const Array part = indexed(a, keys);
  return nb::cast(part.ndim() == 0 && std::cmp_equal(keys.size(), a.ndim()) ? part.copy(a.device()) : part);
}

void set_item(nb::pointer_and_handle<Array> self, nb::handle key, nb::handle value) {
  const Array& a = *self.p;
  const nb::tuple keys = keys_in(key);
  if (any_advanced(keys)) {
    nb::module_::import_("gable._indexing").attr("set_items")(self.h, keys, value);
    return;
  }
  const Array target = indexed(a, keys);
  if (!nb::isinstance<nb::list>(value) && !nb::isinstance<nb::tuple>(value) && !PyRange_Check(value.ptr())) {
    return store(target, as_input("assign", value));
  }
  // Each number goes straight to the target's type, so that one which does not fit is refused.
  const nb::object asarray = nb::module_::import_("gable").attr("asarray");
  store(target, as_input("assign", asarray(value, name_of(a.type()), nb::arg("device") = a.device().name())));
}

Array swapped(const Array& a) {
  require_ndim("mT", "the array", a, 2);
  std::vector<int> axes = axes_in_order(a.ndim());
  std::swap(axes[a.ndim() - 2], axes[a.ndim() - 1]);
  return a.view(a.strided().with_axes(axes));
}

Array transpose_of(const Array& a) {
  if (a.ndim() > 2) throw ShapeError("T: the array is a batch, " + a.shape_text() + "; mT transposes each item");
  return a.ndim() == 2 ? swapped(a) : a;
}

/// The two axes go, and their diagonal comes last.
Array diagonal_view(const Array& a, std::int64_t offset, nb::handle axis1, nb::handle axis2) {
  require_ndim("diagonal", "the array", a, 2);
  const int rows = axis_from("diagonal", axis1, a.ndim()), cols = axis_from("diagonal", axis2, a.ndim());
  if (rows == cols) throw ArgumentError("diagonal: axis1 and axis2 are the same");
  const Strided whole = a.strided();
  std::vector<int> others = axes_in_order(a.ndim());
  std::erase_if(others, [&](int axis) { return axis == rows || axis == cols; });
  Strided view = whole.with_axes(others);
  offset = std::clamp(offset, -whole.shape[rows], whole.shape[cols]);
  const std::int64_t top = std::max<std::int64_t>(-offset, 0), left = std::max<std::int64_t>(offset, 0);
  view.shape.push_back(std::min(whole.shape[rows] - top, whole.shape[cols] - left));
  view.strides.push_back(whole.strides[rows] + whole.strides[cols]);
  const std::int64_t start =
      element_count(view.shape) == 0 ? 0 : top * whole.strides[rows] + left * whole.strides[cols];
  view.first.data = static_cast<char*>(view.first.data) + start * view.first.element_size;
  return a.view(view);
}

Array permuted(const Array& a, const std::vector<int>& axes) {
  if (!std::ranges::is_permutation(axes, axes_in_order(a.ndim())))
    throw ArgumentError("permute_dims: the axes must name each of the " + std::to_string(a.ndim()) + " once");
  return a.view(a.strided().with_axes(axes));
}

Array broadcast_view(const Array& a, const Extents& shape) {
  element_count(shape);
  if (broadcast("broadcast_to", a.extents(), shape) != shape)
    throw ShapeError("broadcast_to: " + a.shape_text() + " does not broadcast to " + tuple_text(shape));
  return a.view(a.strided().broadcast_to(shape)).read_only_view();
}

/// The same bits as another type.
Array relabelled(const Array& a, std::string_view name) {
  Strided view = a.strided();
  view.first.type = type_named(name);
  if (size_of(view.first.type) != view.first.element_size) fail_type("view", "the types differ in size");
  return a.view(view);
}

}  // namespace

void bind_views(nb::class_<Array>& array) {
  array.def("__getitem__", get_item, any("key"))
      .def("__setitem__", set_item, any("key"), any("value"))
      .def_prop_ro("T", transpose_of, "A matrix transposed, as a view. A vector stays as it is.")
      .def_prop_ro("mT", swapped, "A matrix, or each item of a batch, transposed, as a view.")
      .def("diagonal", diagonal_view, nb::arg("offset") = 0, nb::arg("axis1") = 0, nb::arg("axis2") = 1,
           "The diagonal of two axes, as in NumPy, but as a writable view. For each item of a batch, give -2 and -1.")
      .def("_permuted", permuted)
      .def("_broadcast", broadcast_view)
      .def("_shares_memory", [](const Array& a, const Array& b) { return a.region() == b.region(); })
      .def("_has_elements_of", [](const Array& a, const Array& b) { return a.strided().has_elements_of(b.strided()); })
      .def("_reshaped", &Array::reshaped)
      .def("_relabelled", relabelled);
}

}  // namespace gable::python
