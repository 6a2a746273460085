# Turns the manual's code into tests, in which `assert` is an expectation.
#
#   - A ```cpp block is the body of a test, or a whole program if it has a `main`. The tour's blocks are one body.
#   - A page's blocks may use the members of the struct of its name in given.hpp.
#   - In a table whose first columns are Gable and Eigen, each code span of the first is a statement.
#   - A ```cuda block is a kernel and then its launch, on matrices `a` and `b`.

# Moves `text` past its next block in `language`, and sets `block` to that. It is empty if there is none.
macro(take_block language)
  set(block "")
  if(text MATCHES "```${language}\n([^`]*)```(.*)")
    set(block "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
    string(REGEX MATCHALL "#include [^ \n]+" own_includes "${block}")
    list(APPEND includes ${own_includes})
    string(REGEX REPLACE "#include [^\n]+" "" block "${block}")
  endif()
endmacro()

function(statements_of_tables text variable)
  string(REPLACE ";" "<semicolon>" text "${text}")
  string(REGEX MATCHALL "\\| Gable \\| Eigen[^\n]*(\n\\|[^\n]*)+" tables "${text}")
  string(REGEX REPLACE "(\n\\|[^|]*)[^\n]*" "\\1" cells "${tables}")
  string(REGEX MATCHALL "`[^`]+`" spans "${cells}")
  list(TRANSFORM spans REPLACE "`(.+)`" "{ \\1<semicolon> }\n")
  string(JOIN "" statements ${spans})
  string(REPLACE "<semicolon>" ";" statements "${statements}")
  set(${variable} "${statements}" PARENT_SCOPE)
endfunction()

# Appends the tests of a page to `tests`, and what they include to `includes`.
function(extract_tests path)
  file(READ ${path} text)
  if(NOT text MATCHES "```cpp")
    return()
  endif()
  cmake_path(GET path STEM page)
  file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/given.hpp given)
  if(given MATCHES "struct ${page} ")
    string(APPEND tests "\nstruct Page_${page} : Page, given::${page} {};\n")
  else()
    string(APPEND tests "\nstruct Page_${page} : Page {};\n")
  endif()

  statements_of_tables("${text}" statements)
  if(statements)
    string(APPEND tests "TEST_F(Page_${page}, Tables) {\nusing namespace gable;\n${statements}}\n")
  endif()

  set(number 0)
  take_block(cpp)
  while(NOT block STREQUAL "")
    math(EXPR number "${number} + 1")
    if(block MATCHES "int main\\(\\)")
      string(REPLACE "int main()" "auto run()" block "${block}")
      string(APPEND tests "namespace ${page}_${number} {\n${block}}\n")
      set(block "${page}_${number}::run();\n")
    endif()
    if(page STREQUAL tour)
      string(APPEND story "${block}")
    else()
      string(APPEND tests "TEST_F(Page_${page}, Block${number}) {\n${block}}\n")
    endif()
    take_block(cpp)
  endwhile()
  if(story)
    string(APPEND tests "TEST_F(Page_${page}, Blocks) {\n${story}}\n")
  endif()
  return(PROPAGATE tests includes)
endfunction()

# Sets `kernel` and `launch`.
function(extract_kernel path)
  file(READ ${path} text)
  take_block(cuda)
  string(REGEX MATCH "(.*\n}\n)(.*)" whole "${block}")
  set(kernel "${CMAKE_MATCH_1}" PARENT_SCOPE)
  set(launch "${CMAKE_MATCH_2}" PARENT_SCOPE)
endfunction()
