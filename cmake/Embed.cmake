# cmake -DROOT=folder -DFILES=a;b -DOUTPUT=file.cpp -P Embed.cmake writes the definition of `embedded_files`.
set(entries "")
foreach(file IN LISTS FILES)
  file(READ ${file} text)
  file(RELATIVE_PATH path ${ROOT} ${file})
  string(REPLACE ../include/ "" path ${path})
  string(APPEND entries "{\"${path}\", R\"embedded(${text})embedded\"sv},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"gpu/source.hpp\"
std::span<const gable::detail::gpu::EmbeddedFile> gable::detail::gpu::embedded_files() {
using namespace std::literals; // clang limits the steps in which it counts the characters of a plain literal
static constexpr EmbeddedFile files[] = {\n${entries}};
return files;
}
")
