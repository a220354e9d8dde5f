#include "cli/program.hpp"

int main(int count, char** words) { return headrace::run_program(count, words, {}); }
