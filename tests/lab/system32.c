/* Programs of Windows that Wine lacks, as far as start.cmd uses them. STAND_IN_TOOLS is conda-forge's bin folder. */
#include <stdio.h>
#include <windows.h>

#if defined(TAR) /* Windows' tar is bsdtar. */
int main(void) {
    WCHAR program[MAX_PATH];
    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION child;
    DWORD status = 1;
    ExpandEnvironmentStringsW(L"%STAND_IN_TOOLS%\\bsdtar.exe", program, MAX_PATH);
    if (CreateProcessW(program, GetCommandLineW(), NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child)) {
        WaitForSingleObject(child.hProcess, INFINITE);
        GetExitCodeProcess(child.hProcess, &status);
    }
    return status;
}

#elif defined(CURL) /* The real libcurl, with its proxy variables, for: curl --fail ... --output FILE URL */
enum { WRITEDATA = 10001, URL = 10002, WRITEFUNCTION = 20011, FAILONERROR = 45 };

int main(int count, char **words) {
    SetDllDirectoryA(getenv("STAND_IN_TOOLS"));
    HMODULE library = LoadLibraryA("libcurl.dll");
    int (*set)(void *, int, ...) = (void *)GetProcAddress(library, "curl_easy_setopt");
    int (*perform)(void *) = (void *)GetProcAddress(library, "curl_easy_perform");
    void *transfer = (void *)GetProcAddress(library, "curl_easy_init")();
    if (strcmp(words[count - 3], "--output")) return 2;
    set(transfer, URL, words[count - 1]);
    set(transfer, FAILONERROR, 1L);
    set(transfer, WRITEFUNCTION, fwrite);
    set(transfer, WRITEDATA, fopen(words[count - 2], "wb"));
    int status = perform(transfer);
    if (status) fprintf(stderr, "curl: (%d)\n", status);
    return status;
}

#else /* certutil -hashfile FILE SHA256 */
int main(int count, char **words) {
    HCRYPTPROV provider;
    HCRYPTHASH hash;
    BYTE block[1 << 16];
    DWORD size;
    if (count != 4 || strcmp(words[1], "-hashfile") || strcmp(words[3], "SHA256")) return 1;
    FILE *file = fopen(words[2], "rb");
    CryptAcquireContextW(&provider, NULL, NULL, PROV_RSA_AES, CRYPT_VERIFYCONTEXT);
    CryptCreateHash(provider, CALG_SHA_256, 0, 0, &hash);
    while ((size = fread(block, 1, sizeof block, file))) CryptHashData(hash, block, size, 0);
    size = 32;
    CryptGetHashParam(hash, HP_HASHVAL, block, &size, 0);
    printf("SHA256 hash of %s:\n", words[2]);
    for (DWORD place = 0; place < size; place++) printf("%02x", block[place]);
    printf("\nCertUtil: -hashfile command completed successfully.\n");
    return 0;
}
#endif
