/* Adds this folder's functions to the extension module, and returns whether it could. */
int htk_python_install(const char *module_name);
