# Writes an empty file that is named after PROGRAM's bytes, and a header that gives that name to
# the launcher. Both go under FOLDER.

file(SHA256 "${PROGRAM}" digest)
string(SUBSTRING ${digest} 0 16 digest)
file(REMOVE_RECURSE "${FOLDER}/mark")
file(WRITE "${FOLDER}/mark/build-${digest}" "")
file(WRITE "${FOLDER}/build_mark.h" "#define BUILD_MARK \"build-${digest}\"\n")
