/* The page's script and style sheet, as C strings. They are found along the include path. */
#if defined(__CET__)
#include <cet.h>
#endif

        .section .rodata
        .globl page_script, page_style
page_script:
        .incbin "viewer/html/bundle.js"
        .byte 0
page_style:
        .incbin "viewer/html/bundle.css"
        .byte 0

        .section .note.GNU-stack, "", %progbits
