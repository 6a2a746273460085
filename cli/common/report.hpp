#pragma once

#include <gable/detail/io.hpp>

#include <nlohmann/json.hpp>

#include "common/commands.hpp"

namespace gable::cli {

using Report = nlohmann::ordered_json;

/// JSON has no NaN or infinity, so those become "nan", "inf" and "-inf".
Report number(double value);

/// Adds how a table was read: for JSON the object `table`, and otherwise a few lines.
void add_reading(const Request& request, const detail::TableReading& table, Report& report);

/// As JSON, or as a line for each key. It goes to standard error where the result has standard output.
void print(const Request& request, const Report& report);

}  // namespace gable::cli
