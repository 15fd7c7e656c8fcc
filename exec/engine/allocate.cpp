// These calls of DuckDB's C API throw when its memory limit is reached. An
// exception that meets one of Go's frames ends the process, so they are caught here.

#include <cstdint>

extern "C" {

void duckdb_unsafe_vector_assign_string_element_len(void *, uint64_t, const char *, uint64_t);
int duckdb_list_vector_reserve(void *, uint64_t);
int duckdb_list_vector_set_size(void *, uint64_t);

bool acidgateAssignString(void *vector, uint64_t row, const char *bytes, uint64_t length) {
	try {
		duckdb_unsafe_vector_assign_string_element_len(vector, row, bytes, length);
		return true;
	} catch (...) {
		return false;
	}
}

bool acidgateResizeList(void *vector, uint64_t elements) {
	try {
		return duckdb_list_vector_reserve(vector, elements) == 0 && duckdb_list_vector_set_size(vector, elements) == 0;
	} catch (...) {
		return false;
	}
}
}
