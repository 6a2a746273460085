#include <gable/detail/io.hpp>

#include <CLI/CLI.hpp>
#include <csignal>
#include <ios>

#include "common/commands.hpp"
#include "common/overwriting.hpp"
#include "launcher.hpp"

namespace gable::cli {
namespace {

/// Adds an option whose text `take` stores, or refuses by giving false.
template <class Take>
CLI::Option* add_parsed(CLI::App& app, const std::string& name, const std::string& values, const std::string& help,
                        const Take& take) {
  const auto store = [=](const std::string& text) {
    if (!take(text)) throw CLI::ValidationError(name, "expected " + values + ", not '" + text + "'");
  };
  return app.add_option_function<std::string>(name, store, help)->type_name(values);
}

CLI::Option* add_format(CLI::App& app, const std::string& name, Format& format, const std::string& help) {
  return add_parsed(app, name, "mtx|npy|npz|csv|tsv|txt|kaldi|ark|scp", help, [&format](const std::string& text) {
    return (format = detail::format_named(text)) != Format::automatic;
  });
}

void add_table_options(CLI::App& app, TableOptions& table) {
  const std::string group = "Tables, where the file leaves it open";
  const auto add_character = [&](const char* name, std::optional<char>& value, const char* help) {
    add_parsed(app, name, "CHAR|tab|space", help, [&value](const std::string& text) {
      value = text == "tab" || text == "\\t" ? '\t' : text == "space" ? ' ' : text[0];
      return text.size() == 1 || text == "tab" || text == "\\t" || text == "space";
    })->group(group);
  };
  const auto add_choice = [&](const char* name, std::optional<bool>& value, const char* help) {
    add_parsed(app, name, "yes|no", help, [&value](const std::string& text) {
      value = text == "yes";
      return text == "yes" || text == "no";
    })->group(group);
  };
  add_character("--delimiter", table.delimiter, "What stands between cells");
  add_character("--decimal", table.decimal, "The decimal mark");
  add_character("--thousands", table.thousands, "What groups the digits of large numbers");
  add_choice("--header", table.header, "Whether the first row names the columns");
  add_choice("--row-labels", table.row_labels, "Whether the first column names the rows");
  app.add_option("--missing", table.missing, "The value of empty cells, such as nan or 0")->group(group);
  app.add_option("--columns", table.columns, "The columns to take, from 1, such as 2-5,8")->group(group);
  app.add_option("--skip-lines", table.skip_lines, "Lines to pass over at the top")->group(group);
  app.add_option("--skip-footer", table.skip_footer, "Lines to pass over at the bottom")->group(group);
}

void add_reading_options(CLI::App& app, Request& request) {
  add_format(app, "--format", request.format, "The format of - or, with no -, of the input");
  app.add_option("--key", request.load.key, "The entry of an archive; in an output, its other entries stay");
  app.add_flag("--lossy", request.load.lossy, "Allow conversions that lose more than rounding does");
  app.add_option("--max-bytes", request.load.max_bytes,
                 "The most memory for one array, such as 8G; by default it goes by the file's size")
      ->transform(CLI::AsSizeValue(false).description(""))
      ->type_name("SIZE");
  add_table_options(app, request.load.table);
}

void add_writing_options(CLI::App& app, Request& request) {
  add_format(app, "--output-format", request.save.format, "The format of the output, in place of its ending");
  app.add_flag("--compress", request.save.compress, "Compress, as an ending of .gz does; deflate an .npz");
  app.add_flag("--text", request.save.text, "Write Kaldi's text form");
  app.add_flag("--kaldi-compress", request.save.kaldi_compress,
               "Write Kaldi's compressed matrices, which keep about two digits");
}

void add_type(CLI::App& app, Request& request, const std::vector<detail::DType>& types) {
  std::string names;
  for (const detail::DType type : types) names += (names.empty() ? "" : "|") + std::string(name_of(type));
  add_parsed(app, "--dtype", names, "The element type", [&request, types](const std::string& text) {
    for (const detail::DType type : types) {
      if (text == name_of(type)) request.type = type;
    }
    return request.type.has_value();
  });
}

CLI::Option* add_input(CLI::App& app, Request& request, const std::string& name, const std::string& help) {
  return app
      .add_option_function<std::string>(
          name, [&request](const std::string& path) { request.inputs.push_back(path); }, help)
      ->type_name("");
}

using Command = void (*)(const Request&);

void add_commands(CLI::App& app, Request& request, Command& chosen) {
  using enum detail::DType;
  const auto add = [&](const char* name, Command command, const char* help) -> CLI::App& {
    return *app.add_subcommand(name, help)->callback([&chosen, command] { chosen = command; });
  };
  const std::vector all_types = {float16, float32, float64, complex64, complex128, int32, int64, boolean};
  const std::string matrix = "A file, - for standard input, or poisson:N";
  add("devices", list_devices, "List the devices, and say why a back end has none");

  CLI::App& info_line = add("info", info, "Give a matrix's shape, entries, sum and norm, or an archive's keys");
  add_input(info_line, request, "FILE", matrix)->required();
  add_type(info_line, request, all_types);
  add_reading_options(info_line, request);

  CLI::App& show_line = add("show", show, "Print the corners of a dense matrix, or draw a sparse one's pattern");
  add_input(show_line, request, "FILE", matrix)->required();
  show_line.add_option("-o,--output", request.output, "Write the picture to this .svg, or to -");
  add_reading_options(show_line, request);

  CLI::App& convert_line = add("convert", convert, "Write a matrix or an archive in another format or element type");
  add_input(convert_line, request, "IN", matrix)->required();
  convert_line.add_option("OUT", request.output, "A file, or - for standard output")->required()->type_name("");
  add_type(convert_line, request, all_types);
  add_reading_options(convert_line, request);
  add_writing_options(convert_line, request);
  convert_line.add_option("--index", request.save.index, "Write this .scp along with an .ark");

  CLI::App& multiply_line = add("multiply", multiply, "C = A B, for dense or sparse matrices");
  add_input(multiply_line, request, "A", matrix)->required();
  add_input(multiply_line, request, "B", matrix)->required();
  multiply_line.add_option("-o,--output", request.output, "C: a file, or - for standard output")->required();
  multiply_line.add_flag("--transpose-a", request.transpose_a, "Multiply by the transpose of A");
  multiply_line.add_flag("--transpose-b", request.transpose_b, "Multiply by the transpose of B");
  multiply_line.add_flag_callback(
      "--adjoint-a", [&] { request.transpose_a = request.conjugate_a = true; },
      "Multiply by the conjugate transpose of A");
  multiply_line.add_flag_callback(
      "--adjoint-b", [&] { request.transpose_b = request.conjugate_b = true; },
      "Multiply by the conjugate transpose of B");
  add_type(multiply_line, request, {float16, float32, float64, complex64, complex128});
  add_reading_options(multiply_line, request);
  add_writing_options(multiply_line, request);

  CLI::App& solve_line = add("solve", solve, "Solve A X = B");
  add_input(solve_line, request, "A", matrix)->required();
  add_input(solve_line, request, "B", "One right-hand side in each column; by default, A times ones");
  solve_line.add_option("-o,--output", request.output, "X: a file, or - for standard output");
  solve_line.add_option("--method", request.method, "By default auto, which chooses and says why")
      ->check(CLI::IsMember({"auto", "cg", "minres", "bicgstab", "gmres", "cholesky", "lu", "qr", "lsmr"}));
  solve_line
      .add_option("--preconditioner", request.preconditioner, "By default auto: multigrid where it pays, else jacobi")
      ->check(CLI::IsMember({"auto", "none", "jacobi", "multigrid", "ilu", "ic"}));
  solve_line.add_option("--tolerance", request.tolerance, "The |b - Ax| / |b| to reach; by default 1e-8");
  solve_line.add_option("--max-iterations", request.max_iterations, "By default 10 for each unknown");
  add_reading_options(solve_line, request);
  add_writing_options(solve_line, request);
}

std::string spelled_as_flag(std::string_view name, std::string_view value) {
  std::string flag = "--" + std::string(name);
  std::ranges::replace(flag, '_', '-');
  if (value.empty()) return flag;
  return flag + ' ' + std::string(value == "true" ? "yes" : value == "false" ? "no" : value == ";" ? "';'" : value);
}

int run(int argc, char** argv) {
  detail::spell_options_with(spelled_as_flag);
  Request request;
  Command command = nullptr;
  CLI::App app("Matrices on GPUs and CPUs", "gable");
  app.set_version_flag("--version", "gable " GABLE_VERSION);
  app.add_option("--device", request.device, "cpu, cuda, hip or cuda:1; by default GABLE_DEVICE, else the best");
  app.add_flag("--json", request.json, "Report in JSON");
  app.fallthrough()->require_subcommand(0, 1);
  app.footer("--device and --json go with every command. 'gable COMMAND --help' lists a command's options.");
  add_commands(app, request, command);

  try {
    app.parse(argc, argv);
    if (command == nullptr) throw CLI::ParseError("a command is needed", CLI::ExitCodes::RequiredError);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    return fail_with(2, error.what() + std::string("; see gable --help"));
  }
  request.save.lossy = request.load.lossy;
  if ((command == solve || command == multiply) && is_launched())
    return run_on_ranks(command == solve ? "solve" : "multiply", request);
  return status_of([&] {
    // `convert` judges for itself, since it may rewrite a file and lose nothing.
    if (command != convert) protect_inputs(request);
    choose_device(request);
    command(request);
  });
}

}  // namespace
}  // namespace gable::cli

int main(int argc, char** argv) {
  std::ios_base::sync_with_stdio(false);
  // A limit on file size then fails the write, which is reported, in place of killing the process.
  std::signal(SIGXFSZ, SIG_IGN);
  return gable::cli::run(argc, argv);
}
