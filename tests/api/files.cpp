#include "common.hpp"
#include "support/machine.hpp"

namespace user {

TEST(Api, DefaultsOfFileOptions) {
  const gb::LoadOptions load;
  const gb::TableOptions& table = load.table;
  const gb::SaveOptions save;
  EXPECT(load.format == gb::Format::automatic && load.key.empty() && !load.lossy && !load.max_bytes);
  EXPECT(!table.delimiter && !table.decimal && !table.thousands && !table.header && !table.row_labels);
  EXPECT(!table.missing && table.columns.empty() && table.skip_lines == 0 && table.skip_footer == 0);
  EXPECT(save.format == gb::Format::automatic && save.key.empty() && save.index.empty());
  EXPECT(!save.lossy && !save.compress && !save.text && !save.embedded && !save.truncate && !save.kaldi_compress);
}

TEST(Api, Formats) {
  using enum gb::Format;
  const gb::test::TemporaryFolder folder;
  for (const gb::Format format : {matrix_market, npy, npz, csv, tsv, text, kaldi}) {
    gb::save(folder / "a", counting(), {.format = format});
    EXPECT_HOLDS(gb::load<Mat>(folder / "a", {.format = format}, cpu), 1, 2, 3, 4);
  }
  gb::save(folder / "a.mtx", gb::CsrMatrix<double>::identity(2), {.format = automatic, .compress = true});
  EXPECT_HOLDS(gb::load<gb::CsrMatrix<double>>(folder / "a.mtx"), 1, 0, 0, 1);
  EXPECT_HOLDS(gb::load<gb::SymmetricPacked<double>>(folder / "a.mtx", cpu), 1, 0, 0, 1);

  gb::save(folder / "a.ark", one_two(), {.format = ark, .key = "k", .text = true, .index = folder / "a.scp"});
  EXPECT_HOLDS(gb::load<Vec>(folder / "a.scp", {.format = scp, .key = "k"}), 1, 2);
  EXPECT_THROW(gb::load<Vec>(folder / "a.ark", {.max_bytes = 1}), gb::FileError);
  EXPECT_THROW(gb::load<Vec>(folder / "absent.npy"), gb::FileError);
}

TEST(Api, SavingOneKey) {
  const gb::test::TemporaryFolder folder;
  gb::save(folder / "a.npz", counting(), {.key = "first"});
  gb::save(folder / "a.npz", one_two(), {.key = "second"});
  EXPECT_HOLDS(gb::load<Mat>(folder / "a.npz", {.key = "first"}), 1, 2, 3, 4);
  gb::save(folder / "a.npz", one_two(), {.key = "only", .truncate = true});
  EXPECT_HOLDS(gb::load<Vec>(folder / "a.npz"), 1, 2);
}

TEST(Api, FilesAsStreams) {
  std::stringstream whole, embedded, table;
  gb::save(whole, one_two(), {.format = gb::Format::kaldi});
  gb::save(embedded, one_two(), {.format = gb::Format::kaldi, .embedded = true});
  EXPECT(whole.str().substr(2) == embedded.str());
  gb::save(table, ComplexMat::from_rows({{1.5 + i}}), gb::SaveOptions{.format = gb::Format::csv, .lossy = true});
  EXPECT_HOLDS(gb::load<gb::Matrix<int>>(table, gb::LoadOptions{.format = gb::Format::csv, .lossy = true}), 1);
}

TEST(Api, Tables) {
  std::istringstream in("a title\nname;x;y;note\nfirst;1.000,5;;good\nsecond;3;4;bad\nthe end\n");
  const gb::TableOptions table{.delimiter = ';',
                               .decimal = ',',
                               .thousands = '.',
                               .header = true,
                               .row_labels = true,
                               .missing = -1,
                               .columns = "2-3",
                               .skip_lines = 1,
                               .skip_footer = 1};
  EXPECT_HOLDS(gb::load<Mat>(in, {.format = gb::Format::csv, .table = table}), 1000.5, -1, 3, 4);
}

TEST(Api, Archives) {
  const gb::test::TemporaryFolder folder;
  std::stringstream stream;
  gb::ArchiveWriter out(folder / "a.npz");
  for (const bool is_file : {true, false}) {
    if (!is_file) out = gb::ArchiveWriter(stream, {.format = gb::Format::ark});
    out.save("k", counting());
    out.close();
    gb::ArchiveReader in(folder / "a.npz");
    if (!is_file) in = gb::ArchiveReader(stream, {.format = gb::Format::ark});
    EXPECT(in.next() && in.key() == "k");
    EXPECT_HOLDS(in.load<Mat>(cpu), 1, 2, 3, 4);
    EXPECT(!in.next());
  }
}

}  // namespace user
