// An ordinary exported function, with the same mangled name as a static kernel of shared_strings.cu.
void twin(float *data) { static_cast<void>(data); }
