@echo off
rem Has partyline:// links open in the program beside this file, for this user alone.
set "key=HKCU\Software\Classes\partyline"
reg add "%key%" /ve /d "URL:Partyline invite" /f >nul || exit /b 1
reg add "%key%" /v "URL Protocol" /d "" /f >nul || exit /b 1
reg add "%key%\shell\open\command" /ve /d "\"%~dp0partyline.exe\" -- \"%%1\"" /f >nul || exit /b 1
echo Invite links now open in Partyline.
pause
