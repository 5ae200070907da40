# Over SSH the console opens no browser.
export SSH_CONNECTION=test
