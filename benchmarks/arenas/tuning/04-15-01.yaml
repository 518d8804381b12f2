# Food around a deadly centre, with rolling bad goals.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 2
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 3}
      rotations: [0]
    - !Item
      name: DeathZone
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      rotations: [30]
      sizes:
      - !Vector3 {x: 14, y: 0, z: 14}
    - !Item
      name: GoodGoalMulti
      positions:
      - !Vector3 {x: 5, y: 0, z: 20}
      - !Vector3 {x: 35, y: 0, z: 20}
      - !Vector3 {x: 20, y: 0, z: 36}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
    - !Item
      name: BadGoalBounce
      positions:
      - !Vector3 {x: -1, y: 0, z: 30}
      - !Vector3 {x: -1, y: 0, z: 33}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
      - !Vector3 {x: 1, y: 1, z: 1}
