// What is left of another release's plug-in. Nothing after the version may be read, since it may mean something else.
#include <gable/detail/export.hpp>

extern "C" GABLE_API const char* const gable_plugin[] = {"0.0.1", nullptr};
