#include <gable/span.hpp>

#if defined(GPU_ELEMENT_ON_HOST)
float read(gable::MatrixSpan<float, gable::Gpu> m) { return m(0, 0); }

#elif defined(GPU_ITERATOR_ON_HOST)
float read(gable::VectorSpan<float, gable::Gpu> v) { return *v.read_only().begin(); }

#elif defined(MIXED_TYPES)
#include <gable/matrix.hpp>
void assign(gable::Matrix<float>& a, gable::MatrixView<double> b) { a = b; }

#elif defined(OWNER_OF_STRINGS)
#include <gable/matrix.hpp>
auto words = gable::Vector<std::string>::uninitialized(3);
#endif
