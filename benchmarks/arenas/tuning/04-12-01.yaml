# A strip of death with a gap in the middle.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 4, y: 0, z: 6}
      rotations: [90]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 8.5}
      - !Vector3 {x: 20, y: 0, z: 31}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 3, y: 0, z: 16.9}
      - !Vector3 {x: 3, y: 0, z: 17.9}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 35, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
