/* The form of the token of a person's session: this, and random hexadecimal digits. */
#pragma once

#define SESSION_TOKEN_PREFIX "paddock_session_"
